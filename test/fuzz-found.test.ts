// The right answers for inputs that fuzzing once found a parser at fault for.
import { afterEach, expect, test } from "bun:test";
import { commitBody, commitSubject } from "../src/change/message.ts";
import { blankSecrets, traceSecrets } from "../src/check/reuse/credentials.ts";
import { compile } from "../src/check/reuse/patterns.ts";
import { mask } from "../src/config/mask.ts";
import { announcedWait } from "../src/forge/http/failures.ts";
import { transport } from "../src/forge/http/transport.ts";
import { inert } from "../src/forge/markdown.ts";
import { RemoteConfig } from "../src/forge/remote-config.ts";
import { parseLocalPath, withoutCredentials } from "../src/forge/remote-url.ts";
import { describeSubmodules } from "../src/git/checkout/submodules.ts";
import { openClone } from "../src/git/clone.ts";
import { Git } from "../src/git/git.ts";
import { listCommits } from "../src/git/history.ts";
import { readLockfile } from "../src/git/lockfile/lockfile.ts";
import { mergeLockfiles } from "../src/git/lockfile/merge.ts";
import { beforePush } from "../src/ops/pre-push.ts";
import { RepoFiles } from "../src/scripts/repo-files.ts";
import { commandsIn } from "../src/scripts/shell/commands.ts";
import { Makefile } from "../src/scripts/shell/makefile.ts";
import { readWord } from "../src/scripts/shell/tokens.ts";
import { CHECKOUT, trace } from "../src/scripts/shell/trace.ts";
import { systemd } from "../src/service/units/systemd.ts";
import { saysAllow } from "../src/service/validate/allowance.ts";
import { statementsOf } from "../src/setup/init/workflows/script.ts";
import { Store } from "../src/store/store.ts";
import { masked } from "../src/system/redact.ts";
import { WRITERS } from "./support/lockfiles.ts";
import { isBump, isQuickYes, mavenLends, submoduleUrl } from "./support/readers.ts";
import { ci, draftOf, steps } from "./support/workflows.ts";
import { World, writeFiles } from "./support/world.ts";

const SECRET = "Zq7xK9fWv3Tm";
const heldByNone = async () => [];
const { NETRC } = process.env;

afterEach(() => {
  delete process.env.MADE_UP_TOKEN;
  if (NETRC === undefined) delete process.env.NETRC;
  else process.env.NETRC = NETRC;
});

test.each([
  ["in a function of one line", "function clean { rm a; }; clean"],
  ["after a << in quotes", 'echo "notes<<END"\nrm a\ncat <<END\nEND'],
  ["after a document with an escaped name", "cat <<\\END\nit's\nEND\nrm a"],
  ["in a case in a substitution", "V=$(case x in\n  x) rm a ;;\nesac)"],
  ["after a comment in a substitution", "V=$(\n  ls # it's\n)\nrm a"],
  ["after a long line of alternatives", `case x in\n${"a|".repeat(40)}\\\nb) ;;\nx) rm a ;;\nesac`],
])("a command is found %s", (_, script) => {
  expect(commandsIn(script)).toContainEqual(["rm", "a"]);
  expect(trace(script, CHECKOUT, {})).toContainEqual(expect.objectContaining({ program: "rm", args: [["a"]] }));
});

test("double quotes keep a backslash that escapes nothing", () => {
  expect(readWord(String.raw`"\a\$"\a`).text).toBe("\\a$a");
});

test.each(["{ one\ntwo; }", "( one\ntwo )", "V=$(one\ntwo)"])("%j is one statement", (group) => {
  expect(statementsOf(`${group}\nthree`)).toEqual([group, "three"]);
});

test("an escaped quote pairs with none, so a quoted line that begins with # stays", () => {
  const script = 'one \\"a "\\\n#"';
  expect(statementsOf(script)).toEqual([script]);
});

test("a Makefile's variable of one letter needs no brackets", () => {
  const files = new RepoFiles([{ path: "Makefile", mode: "100644" }], () => "Q = @\na:\n\t$Qrm a\n");
  expect(commandsIn(new Makefile(files, "Makefile").recipeOf("a"))).toEqual([["rm", "a"]]);
});

test("a job that needs a missing job called constructor is left out", async () => {
  const draft = await draftOf(ci({ a: { "runs-on": "ubuntu-latest", needs: "constructor", ...steps("npm test") } }));
  expect(draft.commands).toEqual([]);
});

test("a carriage return in a name or a message starts no line of a commit's header", async () => {
  using world = new World();
  const repo = await world.repo("app", {});
  const message = "Subject\rgpgsig\rauthor B <b@b.test> 1";
  await repo.git("-c", "user.name=A\rB", "commit", "--allow-empty", "-m", message);
  const [commit] = await listCommits(await openClone(repo.dir), ["-1", "HEAD"]);
  expect(commit).toMatchObject({ author: "test@example.com", committer: "test@example.com", signed: false });
});

test.each([
  ["bun.lock", WRITERS["bun.lock"]({ prototype: "1.0.0" })],
  ["package-lock.json", '{"lockfileVersion":1,"dependencies":{"prototype":{"version":"1.0.0"}}}'],
  ["Pipfile.lock", '{"_meta":{"sources":[]},"default":{"prototype":{"version":"==1.0.0"}}}'],
  ["flake.lock", '{"nodes":{"prototype":{"locked":{"type":"git","rev":"1.0.0"}}}}'],
])("%s lists a package called prototype", (path, text) => {
  expect(readLockfile(path, text)).toMatchObject([{ name: "prototype", version: "1.0.0" }]);
});

test("a package called version is merged like any other", () => {
  const gems = (...names) => WRITERS["Gemfile.lock"](Object.fromEntries(names.map((name) => [name, "1.0.0"])));
  expect(mergeLockfiles("Gemfile.lock", gems("b"), gems("a", "b"), gems("b", "version"))).toBe(
    gems("a", "b", "version"),
  );
});

test("a bun.lock without its workspaces is not merged", () => {
  const text = WRITERS["bun.lock"]({ a: "1.0.0" });
  expect(mergeLockfiles("bun.lock", text, text.replace("workspaces", "other"), text)).toBeUndefined();
});

test.each([
  ["file:///a%20b/%C3%A9", "/a b/é"],
  ["file:///c#/a?b", "/c#/a?b"],
  ["file:///a%2Fb/100%", "/a/b/100%"],
  ["file://host/%ff", "/\uFFFD"],
])("%s is the folder %s", (url, path) => {
  expect(parseLocalPath(url)).toBe(path);
});

test.each([
  ["https://me:/hunter2@a.test/app", "https://a.test/app"],
  ["ssh://me:hunter/2@a.test/app", "ssh://me@a.test/app"],
  ["https://a.test:8443/me@b.test/app", "https://a.test:8443/me@b.test/app"],
])("%s is shown as %s", (url, shown) => {
  expect(withoutCredentials(url)).toBe(shown);
});

test("a line's end in a path stays on its line of a systemd unit", () => {
  expect(systemd().render({ argv: ["a"], env: { PATH: "/a\nb\r" } })).toContain('\nEnvironment="PATH=/a\\nb\\r"\n');
});

test("only a pattern's first ! excludes", () => {
  expect(["!a.md", "b.ts"].map(compile("!!a*").matches)).toEqual([true, false]);
});

test("secrets that overlap, or that Markdown has broken after a www, are masked whole", () => {
  expect(masked("a 123456789 b", ["123456", "456789"])).toBe("a [redacted] b");
  process.env.MADE_UP_TOKEN = "Zq7xKwww.9fWv3Tm";
  expect(mask(inert("a Zq7xKwww.9fWv3Tm b"))).toBe("a [redacted] b");
});

test("a commit message has no part of a secret that a colour or its limit divides", async () => {
  expect(await commitBody("a Zq7xK\x1b[0m9fWv3Tm", [SECRET], heldByNone)).toBe("a [redacted]");
  expect(await commitBody(`${"a ".repeat(995)}${SECRET}`, [SECRET], heldByNone)).toEndWith("[redacted]");
});

test.each(["Feat!: drop a", "feat(a:b)!: drop a"])("%j announces no breaking change", async (subject) => {
  expect(await commitSubject(subject, [], heldByNone)).not.toContain("!");
});

test.each([`\t${SECRET}`, `\n${SECRET}`, ` "${SECRET}"`])("a .netrc's password is found in %j", (rest) => {
  using world = new World();
  writeFiles(world.root, { netrc: `machine a.test login me password${rest}\n` });
  process.env.NETRC = world.path("netrc");
  expect(String(blankSecrets(".netrc", Buffer.from(SECRET), traceSecrets()))).toBe("redacted");
});

test("a tag in an earlier paragraph may hide the command that allows a commit", () => {
  const sha = "a".repeat(40);
  expect(saysAllow(`See <details>\n\n/drover allow ${sha}`, sha)).toBe(false);
  expect(saysAllow(`/drover allow ${sha}\n\nSee <details>`, sha)).toBe(true);
});

test.each([
  ['V="$(', ')"'],
  ["${A:-", "}"],
  ["$(", ""],
])("a command is found inside 20,000 of %s", (opener, closer) => {
  expect(commandsIn(`${opener.repeat(20_000)}$(rm a)${closer.repeat(20_000)}`)).toContainEqual(["rm", "a"]);
});

test("a command is found deep inside a Makefile's functions", () => {
  const text = `a:\n\t${"$(strip ".repeat(50)}$(shell rm a)${")".repeat(50)}\n`;
  const files = new RepoFiles([{ path: "Makefile", mode: "100644" }], () => text);
  expect(commandsIn(new Makefile(files, "Makefile").recipeOf("a"))).toContainEqual(["rm", "a"]);
});

test.each(["one && \ntwo", "one | # a\ntwo"])("%j goes on to its next line", (chain) => {
  expect(statementsOf(`${chain}\nthree`)).toEqual([chain, "three"]);
});

test("the pre-push hook sees a branch with a wide space, and takes no folder for a forge", async () => {
  using world = new World();
  using cleanUp = new DisposableStack();
  const store = cleanUp.adopt(new Store(world.path("state")), (one) => one.close());
  const [sha, branch] = ["b".repeat(40), "a\u3000b"];
  const input = `HEAD ${sha} refs/heads/${branch} ${"0".repeat(40)}\n`;
  expect(await beforePush({ store, cwd: world.root }, "", input)).toEqual([{ sha, branch }]);
  expect(await isQuickYes(store, "git@a.test:acme/app.git", "a.test/acme/app")).toBe(true);
  expect(await isQuickYes(store, "a.test/acme/app", "a.test/acme/app")).toBe(false);
});

test.each([
  ["git+ssh://a.test/app", "../lib", "git+ssh://a.test/lib"],
  ["https://me:pw@a.test", "./.b.test/lib", "https://me:pw@a.test/.b.test/lib"],
  ["https://a.test/app", "../../b.test/lib", "https://a.test/b.test/lib"],
  ["../remotes/app", "../lib", "ROOT/remotes/lib"],
])("under %s, the submodule %s is at %s", async (parent, url, whole) => {
  using world = new World();
  const repo = await world.repo("app", {});
  await repo.git("remote", "add", "origin", parent);
  expect(await submoduleUrl(repo, url)).toBe(whole.replace("ROOT", world.root));
});

test("a submodule's name and path may hold a line's end", async () => {
  using world = new World();
  const repo = await world.repo("app", { ".gitmodules": '[submodule "a\u2028"]\npath = a\\nb\nurl = c\n' });
  const entry = { path: "a\nb" };
  expect(await describeSubmodules(new Git(repo.dir), "HEAD", [entry])).toEqual([{ name: "a\u2028", url: "c", entry }]);
});

test("of two equal insteadOf, that of the URL which was named first applies", async () => {
  using world = new World();
  const repo = await world.repo("app");
  repo.write({ ".git/config": '[url "x"]\ninsteadOf = a\n[url "y"]\ninsteadOf = b\n[url "x"]\ninsteadOf = b\n' });
  expect((await RemoteConfig.read(new Git(repo.dir))).remotes(["b:"])[0].rewritten).toBe("x:");
});

test.each([
  [{ "retry-after": "" }, undefined],
  [{ "retry-after": "Infinity" }, undefined],
  [{ "retry-after": "Sun, 06 Nov 1994 08:49:37 GMT" }, 0],
  [{ "x-ratelimit-remaining": "0", "x-ratelimit-reset": "1800000000000" }, 86_400],
])("%j announces a wait of %p", (headers, seconds) => {
  expect(announcedWait(headers)).toBe(seconds);
});

test("a redirect to a blob: address is not followed", async () => {
  const fetch = ({ url }) => new Response(null, { status: 301, headers: { location: `blob:${url}` } });
  using server = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch });
  expect((await transport(server.url.href, {}, 60_000)).status).toBe(301);
});

test("Poetry and CocoaPods may lock a package called constructor", () => {
  const [name, version] = ["constructor", "1.0"];
  expect(readLockfile("poetry.lock", WRITERS["poetry.lock"]({ [name]: version }))).toEqual([{ name, version }]);
  const pods = "PODS:\n  - constructor (1.0)\nSPEC CHECKSUMS:\n  constructor: abc\nCOCOAPODS: 1.16.2\n";
  expect(readLockfile("Podfile.lock", pods)).toEqual([{ name, version, integrity: "abc" }]);
});

test("a value that JSON would write as null is no part of a release", async () => {
  expect(await isBump("package.json", '{"version":"1.0","a":null}', '{"version":"1.1","a":1e999}')).toBe(false);
});

test("a pom may name its artifact after its dependencies", async () => {
  using world = new World();
  const repo = await world.repo("app", { "pom.xml": "" });
  const needs = "<dependencies><dependency><artifactId>lib</artifactId></dependency></dependencies>";
  const pom = `<project>${needs}<artifactId>app</artifactId></project>`;
  expect(mavenLends(repo, pom, { app: "central", lib: "central" })).toEqual(["copied", "linked"]);
});
