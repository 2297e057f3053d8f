import { Pull } from "./pull.ts";
import { SERVER_ENV } from "./repository.ts";

const data = (text) => `data ${Buffer.byteLength(text)}\n${text}\n`;

/** By the identity of a test world, since drover repairs only as someone who made the commits. */
function commit(ref, files, from = "") {
  const changes = Object.entries(files).map(([path, text]) => `M 100644 inline ${path}\n${data(text)}`);
  return `commit ${ref}\ncommitter Test <test@example.com> 1700000000 +0000\n${data(ref)}${from}${changes.join("")}\n`;
}

/** One `git fast-import` makes the base and every branch. */
async function seedRepository(state, user, name, { pulls, files, status }) {
  const repo = await state.createRepository(user.login, name, user);
  const numbers = Array.from({ length: pulls }, () => repo.nextNumber());
  const branches = numbers.map(
    (number) =>
      commit(`refs/heads/topic-${number}`, { [`topic-${number}.txt`]: `${number}\n` }, "from refs/heads/main\n") +
      `reset refs/pull/${number}/head\nfrom refs/heads/topic-${number}\n\n`,
  );
  const stdin = Buffer.from(commit("refs/heads/main", { "README.md": name, ...files }) + branches.join(""));
  const importer = Bun.spawn(["git", `--git-dir=${repo.dir}`, "fast-import", "--quiet"], { stdin, env: SERVER_ENV });
  if ((await importer.exited) !== 0) throw new Error(`Could not seed ${name}`);
  const baseSha = await repo.tip("main");
  for (const number of numbers) {
    const branch = `topic-${number}`;
    const sha = await repo.tip(branch);
    const identity = { id: state.nextId(), number, url: `${state.origin}/${repo.fullName}/pull/${number}` };
    const text = { title: `Change ${number}`, body: "", draft: false };
    repo.pulls.push(new Pull({ ...identity, ...text, repo, base: "main", baseSha, headRepo: repo, branch, sha, user }));
    repo.conflicts.set(`${baseSha} ${sha}`, false);
    if (status) repo.statuses.push({ id: state.nextId(), sha, created_at: repo.createdAt, ...status });
  }
  return repo;
}

/**
 * Makes `repos` repositories, `<prefix>-1` and on, each with `files` on main and `pulls` open pull requests by `owner`.
 * Their branches are `topic-<number>`, and each head has `status` unless that is null. Gives the repositories.
 */
export function seed(state, options = {}) {
  const { owner = "acme", prefix = "seeded", repos = 1, pulls = 10, files = {} } = options;
  const { status = { context: "ci", state: "success" } } = options;
  const names = Array.from({ length: repos }, (_, index) => `${prefix}-${index + 1}`);
  return Promise.all(names.map((name) => seedRepository(state, state.user(owner), name, { pulls, files, status })));
}
