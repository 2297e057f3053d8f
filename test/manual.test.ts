// The pages that show real output. DROVER_TEST_REWRITE=1 rewrites their samples.
import { expect, test } from "bun:test";
import { renameSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { freePort } from "../src/check/runner/service.ts";
import { readText } from "../src/system/files.ts";
import { commandAgent } from "./support/agents.ts";
import { hostRepo } from "./support/forges.ts";
import { follow, terminal } from "./support/manual.ts";
import { findProgram, testWith } from "./support/programs.ts";
import { until, World, writeFiles } from "./support/world.ts";

const SUM = "prices.reduce((sum, price) => sum + price, 0)";
const discounting = (parameter) => `export const total = (prices, ${parameter}) =>\n  ${SUM} - discount;\n`;

/** The tutorial's project. */
const SHOP = {
  "total.js": `export const total = (prices) => ${SUM};\n`,
  "test.js": `import { total } from "./total.js";
    if (total([2, 3]) !== 5) {
      console.error("Expected a total of 5, but got " + total([2, 3]));
      process.exit(1);
    }`,
  "package.json": JSON.stringify({ name: "shop", type: "module", scripts: { test: "node test.js" } }),
};
const CONFIG = {
  "drover.toml": '[[checks]]\nname = "Tests"\nrun = ["npm", "test"]\ninputs = ["*.js", "package.json"]\n',
};

function namesOf({ address: { host } }) {
  return { "https://github.com": `http://${host}`, "github.com": host };
}

/** A clone of acme/shop, and what `follow` needs to work in it. Use with `using`. */
async function shop(world, files) {
  const repo = await world.repo("home/shop", { ...SHOP, ...files });
  const hosted = await hostRepo("github", world, repo, { name: "shop" });
  await repo.git("push", "-qu", "origin", "main");
  async function branch(name, change, message) {
    await repo.git("switch", "-qc", name, "main");
    return repo.commit(change, message);
  }
  async function propose(name, change, title, as = undefined) {
    const sha = await branch(name, change, title);
    await repo.git("push", "-qu", "origin", name);
    await hosted.openPull({ branch: name, title, as });
    return sha;
  }
  const reader = { terminals: { you: terminal(world, repo.dir) }, names: namesOf(hosted) };
  return { repo, hosted, branch, propose, reader, [Symbol.dispose]: hosted[Symbol.dispose] };
}

test("the README", async () => {
  using world = new World();
  const lint = '[[checks]]\nname = "Syntax"\nrun = ["node", "--check", "total.js"]\n\n';
  using app = await shop(world, { "drover.toml": lint + CONFIG["drover.toml"] });
  await app.propose("discount", { "total.js": discounting("discount = 0") }, "Allow a discount");
  expect(await follow("README.md", app.reader)).toEqual([]);
});

test("the tutorial", async () => {
  using world = new World();
  // The page itself adds the remote.
  using hosted = await hostRepo("github", world, { git() {} }, { name: "shop" });
  const failures = await follow("docs/tutorial.md", { terminals: { you: terminal(world) }, names: namesOf(hosted) });
  expect(failures).toEqual([["drover open", 1]]);
  expect((await hosted.pull(1)).state).toBe("merged");
});

test("the guide to a repository with no CI minutes", async () => {
  using world = new World();
  using app = await shop(world);
  const { repo, hosted } = app;
  const refusal =
    "The job was not started because recent account payments have failed or your spending limit needs to be increased.";
  const steps = {
    async "the workflow is on main"() {
      await repo.commit({}, "Add CI");
      await repo.git("push", "-q");
    },
    async "GitHub refuses to start the job"() {
      const { sha } = await hosted.pull(1);
      for (const name of ["test", "windows"])
        await hosted.job(sha, { name, conclusion: "failure", log: "", noSteps: true, annotations: [refusal] });
    },
    "the network goes down": () => hosted.server.stop(),
    "the network is back": () => hosted.server.start(),
  };
  expect(await follow("docs/guides/no-ci-minutes.md", { ...app.reader, steps })).toEqual([["drover babysit", 3]]);
  const sha = await repo.git("rev-parse", "HEAD");
  await until(async () => (await hosted.statuses(sha)).at(-1)?.state === "success", "the hook's post");
});

test("the guide to many pull requests", async () => {
  using world = new World();
  using app = await shop(world, { ...CONFIG, "logo.png": "\0old" });
  const { repo, propose } = app;
  await propose("readme", { "README.md": "# shop\n" }, "Add a README");
  await propose("discount", { "total.js": discounting("discount") }, "Allow a discount");
  await propose("logo", { "logo.png": "\0round" }, "Use the round logo");
  await repo.git("switch", "-q", "main");
  await repo.commit({ "logo.png": "\0square" }, "Use the square logo");
  await repo.git("push", "-q");
  commandAgent(
    world,
    `async () => {
    await Bun.write("total.js", ${JSON.stringify(discounting("discount = 0"))});
    return { outcome: "done", summary: "Let the discount default to 0" };
  }`,
  );
  const steps = {
    async "the conflict is resolved by hand"() {
      await repo.git("switch", "-q", "logo");
      await repo.git("merge", "-Xours", "--no-edit", "main");
      await repo.git("push", "-q");
    },
  };
  expect(await follow("docs/guides/many-pull-requests.md", { ...app.reader, steps })).toEqual([]);
  const { json } = await repo.drover(["inbox", "--json"]);
  expect(json.items).toEqual([]);
});

testWith("bwrap")("the guide to coding agents", async () => {
  using world = new World();
  using app = await shop(world, CONFIG);
  await app.branch("discount", { "total.js": discounting("discount = 0") }, "Allow a discount");
  commandAgent(
    world,
    `async ({ role, input }) => {
    const source = await Bun.file("total.js").text();
    const finding = { path: "total.js", line: 2, severity: "major", title: "A large discount makes the total negative",
      scenario: "total([2, 3], 10) returns -5, so the shop would owe the customer money.", fix: "Never return less than 0." };
    if (role === "verify") return { rejected: [] };
    if (["review", "security", "maintenance"].includes(role))
      return { summary: "Read it", findings: role === "review" && /- discount;/.test(source) ? [finding] : [] };
    if (role === "plan") return { plan: "Add count(prices) in count.js.", tokens: 20000 };
    if (role === "implement") {
      await Bun.write("count.js", "export const count = (prices) => prices.length;\\n");
      return { outcome: "done", summary: "Add a function that counts the items" };
    }
    await Bun.write("total.js", source.replace(/prices.reduce.*discount/, "Math.max(0, $&)"));
    return { outcome: "done", summary: "Keep the total from going below 0" };
  }`,
    { sandbox: true },
  );
  expect(await follow("docs/guides/coding-agents.md", app.reader)).toEqual([["drover review", 1]]);
});

testWith("nats-server", "bwrap")("the guide for a team", async () => {
  using world = new World();
  using server = new World();
  using worker = new World();
  using app = await shop(world, CONFIG);
  const mate = await app.hosted.person("mate", "write");
  const proposed = await app.propose("discount", { "total.js": discounting("discount") }, "Allow a discount", mate);
  await app.repo.git("switch", "-q", "main");
  symlinkSync(findProgram("nats-server"), join(server.bin, "nats-server"));
  const log = () => readText(join(server.home, "nats.log")) ?? "";
  const failures = await follow("docs/guides/team.md", {
    terminals: { ...app.reader.terminals, server: terminal(server), "gpu-box": terminal(worker) },
    names: { ...app.reader.names, "build.example.com:4222": `127.0.0.1:${freePort([])}` },
    ready: (command, output) =>
      command.startsWith("drover") ? output.endsWith("\n") : log().includes("Server is ready"),
    steps: {
      async "the keys are passed on"() {
        await until(() => log().split("Reloaded server configuration").length > 2, "both reloads");
        renameSync(join(server.home, "laptop.key"), join(world.home, "laptop.key"));
        renameSync(join(server.home, "gpu-box.key"), join(worker.home, "gpu-box.key"));
      },
    },
  });
  expect(failures).toEqual([["drover check", 2]]);
  expect((await app.hosted.statuses(proposed)).at(-1).state).toBe("failure");
});

test("a sample that is out of date fails, even if it only names another commit", async () => {
  using world = new World();
  const terminals = { you: terminal(world) };
  function showing(sample) {
    writeFiles(world.root, {
      output: "1a2b3c4 passed in 0.4s\nPushed 1a2b3c4\n",
      "page.md": `\`\`\`console\n$ cat ../output\n${sample}\n\`\`\`\n`,
    });
    return follow(world.path("page.md"), { terminals, rewrite: false });
  }
  expect(await showing("9f8e7d6 passed in 2s\nPushed 9f8e7d6")).toEqual([]);
  await expect(showing("9f8e7d6 failed in 2s\nPushed 9f8e7d6")).rejects.toThrow("out of date");
  await expect(showing("9f8e7d6 passed in 2s\nPushed 5e5e5e5")).rejects.toThrow("out of date");
});
