// What every forge must do. These tests use only git and the public API, so they also fit a live repository.
import { expect } from "bun:test";
import { connected, failureOf, passed } from "./support/connected.ts";
import { eachForge } from "./support/forges.ts";

const byContext = (statuses) => statuses.toSorted((a, b) => a.context.localeCompare(b.context));

eachForge((kind, test) => {
  test("a commit keeps the newest status of each context", async () => {
    using at = await connected(kind);
    const pending = { ...passed, state: "pending", description: "Running" };
    const review = { context: "Review (local)", state: "failure", description: "" };
    expect(await at.forge.statuses(at.sha)).toEqual([]);
    for (const status of [pending, review, passed]) await at.forge.postStatus(at.sha, status);
    expect(byContext(await at.forge.statuses(at.sha))).toEqual([review, passed]);
    expect(await at.hosted.statuses(at.sha)).toEqual([pending, review, passed]);
  });

  test("a status links to the address that it is given, or to none", async () => {
    using at = await connected(kind);
    await at.forge.postStatus(at.sha, passed);
    expect(await at.hosted.statusLink(at.sha)).toBeUndefined();
    await at.forge.postStatus(at.sha, { ...passed, url: "https://example.com/pull/1#issuecomment-2" });
    expect(await at.hosted.statusLink(at.sha)).toBe("https://example.com/pull/1#issuecomment-2");
  });

  test("statuses are read past the first page", async () => {
    using at = await connected(kind);
    const statuses = Array.from({ length: 105 }, (_, index) => ({ ...passed, context: `job ${index}` }));
    for (const status of statuses) await at.forge.postStatus(at.sha, status);
    expect(byContext(await at.forge.statuses(at.sha))).toEqual(byContext(statuses));
  });

  test("a long description with an emoji is cut to fit", async () => {
    using at = await connected(kind);
    await at.forge.postStatus(at.sha, { ...passed, description: `12 skipped: 🚀 déploiement,\n${"x".repeat(300)}` });
    const [{ description }] = await at.forge.statuses(at.sha);
    expect(description).toMatch(/^12 skipped: déploiement, x+…$/);
    expect(description).toHaveLength(140);
  });

  test("a commit is unknown until it is pushed", async () => {
    using at = await connected(kind);
    const sha = await at.repo.commit({ "later.txt": "later" });
    expect(await failureOf(at.forge.postStatus(sha, passed))).toMatchObject({ failure: "unknown-commit" });
    expect(await at.forge.statuses(sha)).toEqual([]);
    expect(await at.hosted.statuses(sha)).toEqual([]);
    await at.repo.git("push", "-q", "origin", "HEAD:refs/heads/topic");
    await at.forge.postStatus(sha, passed);
    expect(await at.forge.statuses(sha)).toEqual([passed]);
  });

  test("an empty repository knows no commit", async () => {
    using at = await connected(kind, { push: false });
    expect(await failureOf(at.forge.postStatus(at.sha, passed))).toMatchObject({ failure: "unknown-commit" });
    expect(await at.forge.statuses(at.sha)).toEqual([]);
    expect(await at.hosted.statuses(at.sha)).toEqual([]);
  });

  test("a wrong token is refused, with the fix and without the token", async () => {
    using at = await connected(kind);
    const forge = await at.connect({ token: "0123456789abcdef0123456789abcdef01234567" });
    const { failure, message } = await failureOf(forge.postStatus(at.sha, passed));
    expect(failure).toBe("refused");
    expect(message).toContain(at.hosted.address.host);
    expect(message).toContain(at.hosted.tokenVariable);
    expect(message).not.toContain("0123456789abcdef");
  });

  test("a reader can see statuses but not post one", async () => {
    using at = await connected(kind);
    await at.forge.postStatus(at.sha, passed);
    const reader = await at.connect({ token: await at.hosted.collaborator("read") });
    const refusal = await failureOf(reader.postStatus(at.sha, { ...passed, state: "failure" }));
    expect(refusal.failure).toBe("read-only");
    expect(await reader.statuses(at.sha)).toEqual([passed]);
  });

  test("a missing repository is a refusal, not a missing commit", async () => {
    using at = await connected(kind);
    const forge = await at.connect({ name: "no-such-repository" });
    const refusal = { failure: "refused", message: expect.stringContaining("no-such-repository") };
    expect(await failureOf(forge.postStatus(at.sha, passed))).toEqual(refusal);
    expect(await failureOf(forge.statuses(at.sha))).toEqual(refusal);
  });

  test("a status reaches a repository that was renamed", async () => {
    using at = await connected(kind);
    const name = `${at.hosted.address.name}-renamed`;
    await at.hosted.api("PATCH", "", { name });
    await at.forge.postStatus(at.sha, passed);
    expect(await (await at.connect({ name })).statuses(at.sha)).toEqual([passed]);
  });

  test("the repository can be cloned with a login and not without", async () => {
    using at = await connected(kind);
    const clone = await at.world.clone(at.hosted.url, "second");
    expect(await clone.git("rev-parse", "HEAD")).toBe(at.sha);
    const stranger = await at.world.run(["git", "ls-remote", at.hosted.url], {
      env: { GIT_CONFIG_GLOBAL: "/dev/null" },
    });
    expect(stranger.code).not.toBe(0);
  });
});
