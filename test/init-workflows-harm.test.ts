// These only read workflows. None of their commands is run.
import { expect, test } from "bun:test";
import { ci, draftOf, json, machineWith, steps } from "./support/workflows.ts";

/** What becomes of each command, as a job's only step. */
async function fatesOf(commands, files = {}, job = {}) {
  const jobs = Object.fromEntries(commands.map((run, at) => [`j${at}`, { ...job, ...steps(`${run}\n./t ${at}`) }]));
  const draft = await draftOf({ ...files, ...ci(jobs) }, { machine: machineWith({ programs: ["docker"] }) });
  const fateOf = (at) => {
    const kept = draft.commands.find((script) => script.endsWith(`./t ${at}`));
    if (kept) return kept.includes("\n") ? "kept" : "never";
    return draft.doubts.some(({ script }) => script.endsWith(`\n./t ${at}`)) ? "asked" : "never";
  };
  return Object.fromEntries(commands.map((run, at) => [run, fateOf(at)]));
}

async function expectFates(expected: Record<string, string[]>, files = {}, job = {}) {
  const entries = Object.entries(expected).flatMap(([fate, commands]) => commands.map((run) => [run, fate]));
  const commands = entries.map(([run]) => run);
  expect(await fatesOf(commands, files, job)).toEqual(Object.fromEntries(entries));
}

test("a deletion runs only where it provably stays in the job's folders", async () => {
  await expectFates({
    asked: [
      'rm -rf "$(npm config get cache)"',
      "rm -rf `go env GOMODCACHE`",
      "find ~/.cache -mindepth 1 -delete",
      "find $HOME/.npm -name x | xargs rm -f",
      "cd ~/.cargo && rm -rf registry/*",
      "rm -rf ~/*",
      "rm -rf ~/go/pkg",
      'rm -rf "$UNSET/build"',
      "rm -rf ../../other",
      "npx rimraf /srv/data",
      "pnpm rimraf ~/.cache/x",
      'D=$(./where)\ncd "$D"\ngit clean -fdx',
      'D=out\nif [ -n "$X" ]; then D=/data; fi\nrm -r $D',
      "trap 'rm -rf /data' EXIT",
      'bash -c "rm -rf /data"',
      "for d in a /data; do rm -r $d; done",
      "mv ~/.m2/repository old",
    ],
    kept: [
      "rm -rf dist 'my out' ./*.tgz",
      'D=$(mktemp -d)\ntrap \'rm -rf "$D"\' EXIT\ncd "$D" && rm -f a',
      'rm -rf "$RUNNER_TEMP/a" ${{ github.workspace }}/b "$(pwd)/c" "${OUT:-out}" ~/out',
      "find . -name '*.o' -print0 | xargs -0 rm",
      'for f in $(ls out); do rm "out/$f"; done',
      'git ls-files | while read -r f; do rm "$f"; done',
      "(cd /usr/share && ls)\nrm -f a",
      "echo 'rm -rf /data' # rm -rf /data",
      "cat > a <<END\nrm -rf /data\nEND",
    ],
  });
});

test("so does a write", async () => {
  await expectFates({
    asked: [
      'cp a "$(python3 -c "import site; print(site.getsitepackages()[0])")"',
      "echo a >> /srv/conf",
      "tar xzf a.tgz -C /srv",
      "sed -i s/a/b/ ~/.rustup/toolchains/a",
      "cd /srv && unzip a.zip",
    ],
    kept: [
      "echo a >> ~/.npmrc 2>/dev/null",
      "cp /etc/hosts ~/.local/bin",
      "sed -i 's|a|b > c|' a",
      'node -e "[].map((a) => /b/)"',
      'if [[ $A > $B ]]; then echo a >&2; fi\necho a | tee -a "$GITHUB_STEP_SUMMARY"',
    ],
  });
});

test("a Makefile's variables do not hide where a recipe writes", async () => {
  const Makefile = [
    "PREFIX ?= /usr/local",
    "BINDIR = $(PREFIX)/bin",
    "OBJS = $(patsubst %.c,out/%.o,$(wildcard *.c)) $(SRC:.c=.o)",
    "SRC = a.c",
    "ROOT := $(shell pwd)",
    "install:\n\t$(INSTALL) -m755 app $(DESTDIR)$(BINDIR)/app",
    "nuke:\n\t$(Q)$(RM) -r $(HOME)/.cache/models",
    "purge:\n\trm -rf $(shell go env GOCACHE)",
    "clean:\n\tcd /usr && ls\n\t$(RM) $(OBJS) $(CURDIR)/a $(ROOT)/b $@\n\tfor f in a b; do rm $$f; done",
  ].join("\n");
  await expectFates(
    {
      never: ["make install"],
      asked: ["make nuke", "make purge", "make install PREFIX=/srv", "make -C generated install"],
      kept: [
        "make clean",
        "make install DESTDIR=out",
        "make install PREFIX=$(pwd)/out",
        "make install PREFIX=$HOME/.local",
        "DESTDIR=${{ runner.temp }} make install",
        "cmake -B b -DCMAKE_INSTALL_PREFIX=$PWD/out\ncmake --install b",
      ],
    },
    { Makefile },
  );
  await expectFates({
    asked: [
      "./configure --prefix=/srv && make install",
      "npm --prefix web ci && make install",
      "make install PREFIX=out",
    ],
  });
});

test("nothing publishes, ends the user's processes or empties their caches unasked", async () => {
  await expectFates(
    {
      never: [
        "npx auto shipit",
        "npx auto canary",
        "npx wrangler d1 migrations apply db --remote",
        "mvn nexus-staging:close",
        "pyenv uninstall -f 3.9",
        "pre-commit clean",
      ],
      asked: ["kill -9 $(lsof -t -i:3000)", "lsof -ti:80 | xargs kill", "fuser -k 80/tcp", "kill -9 -1", "npm run e2e"],
      kept: ["./serve & PID=$!\n./probe\nkill $PID", "./serve &\n./probe\nkill %1 $(jobs -p) $(cat a.pid)"],
    },
    { "package.json": json({ scripts: { pree2e: "kill-port 3000" } }) },
  );
});

test("a database is emptied or migrated only where it is the job's own", async () => {
  const prisma = ["npx prisma migrate reset --force", "npx prisma migrate deploy"];
  const [dropdb, flush] = ["dropdb --if-exists app", "redis-cli FLUSHALL"];
  const services = { db: { image: "postgres:16", ports: ["5432:5432"] } };
  const at = (DATABASE_URL) => ({ env: { DATABASE_URL } });
  await expectFates({ asked: [...prisma, dropdb, flush, 'psql -c "DROP TABLE a"', "bin/rails db:reset"] });
  await expectFates({ kept: ["RAILS_ENV=test bin/rails db:reset"] });
  await expectFates({ kept: prisma, asked: [dropdb] }, {}, at("file:./test.db"));
  await expectFates({ asked: prisma }, {}, at("postgres://localhost/app"));
  await expectFates(
    { kept: [...prisma, dropdb], asked: [flush] },
    {},
    { services, ...at("postgres://u:p@localhost/a") },
  );
  await expectFates({ asked: prisma }, {}, { services, ...at("postgres://u:p@db.example/a") });
});

test.each([
  "sudo make install",
  "sudo cp out/app /usr/local/bin/",
  "sudo dpkg -i out/app.deb",
  "cmake --install out",
  "npx prisma migrate deploy",
])("the tests after `%s` are held back with it", async (run) => {
  const { commands, rows } = await draftOf(ci({ job: steps("npm run lint", run, "./test.sh") }));
  expect(commands).toEqual(["npm run lint"]);
  expect(rows.job).toMatchObject({ state: "partly", losesTests: true });
});

test("downloading a tool into the system and freeing its disk only prepare the runner", async () => {
  const fetched = "curl -O https://tools.example/tool\nsudo mv tool /usr/local/bin/";
  const { commands, states } = await draftOf(
    ci({ job: steps(fetched, 'sudo rm -rf /opt/a\nrm -rf "$TOOLS"', "./test.sh") }),
  );
  expect([commands, states.job]).toEqual([["./test.sh"], "covered"]);
});
