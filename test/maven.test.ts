// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are Maven's placeholders
import { expect, test } from "bun:test";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { outcomes } from "./support/checks.ts";
import { checkConfined, contentsOf, expectGreen, tomlWith } from "./support/machine.ts";
import { describeWith, findProgram, testWith } from "./support/programs.ts";
import { World, writeFiles } from "./support/world.ts";

const coordinates = (name) => `<groupId>test</groupId><artifactId>${name}</artifactId><version>1</version>`;
const pom = (name, more = "") =>
  `<project><modelVersion>4.0.0</modelVersion>${more}${coordinates(name)}<packaging>pom</packaging></project>`;
/** Maven resolves a parent with no plugin's help. */
const childOf = (name, more = "") => pom("app", `<parent>${coordinates(name)}<relativePath/></parent>${more}`);
const fileOf = (name) => `test/${name}/1/${name}-1.pom`;
const downloaded = (name, from = "remote") => ({
  [fileOf(name)]: pom(name),
  [`test/${name}/1/_remote.repositories`]: `${name}-1.pom>${from}=\n`,
});

const MVN = "mvn -q -B -s $SETTINGS";
const INSTALL = `${MVN} -f lib org.apache.maven.plugins:maven-install-plugin:3.1.0:install`;

/** Debian's repository has the plugins, and the folder `remote` has the rest. */
function withMaven(world) {
  symlinkSync(findProgram("mvn"), join(world.bin, "mvn"));
  const remote = `<repository><id>remote</id><url>file://${world.path("remote")}</url></repository>`;
  writeFiles(world.root, {
    "settings.xml": `<settings>
      <mirrors><mirror><id>debian</id><mirrorOf>central</mirrorOf><url>file:///usr/share/maven-repo</url></mirror></mirrors>
      <profiles><profile><id>a</id><repositories>${remote}</repositories></profile></profiles>
      <activeProfiles><activeProfile>a</activeProfile></activeProfiles></settings>`,
  });
  // Java does not take the home from $HOME.
  const MAVEN_OPTS = `-Duser.home=${world.home} -XX:TieredStopAtLevel=1`;
  Object.assign(world.env, { SETTINGS: world.path("settings.xml"), MAVEN_OPTS });
  return join(world.home, ".m2/repository");
}

const verdict = async (repo, options) =>
  Object.values(outcomes(await repo.drover(["check", "--json"], options))).join(" ");

describeWith("mvn")("Maven's local repository", () => {
  test("takes an install for the run, over a download too, and the next commit does not find it", async () => {
    using world = new World();
    const users = withMaven(world);
    writeFiles(users, downloaded("lib"));
    const variables = { MAVEN_OPTS: world.env.MAVEN_OPTS };
    const finds = `${MVN} validate; grep -q built ~/.m2/repository/${fileOf("lib")}`;
    const repo = await world.repo("app", {
      ...tomlWith([INSTALL, finds], { scratch: true, variables }),
      "lib/pom.xml": pom("lib", "<name>built</name>"),
      "pom.xml": childOf("lib"),
    });
    const before = contentsOf(join(users, "test"));
    await expectGreen(repo);
    expect(contentsOf(join(users, "test"))).toEqual(before);
    await repo.commit({ "lib/pom.xml": pom("renamed") });
    writeFiles(users, { test: null });
    expect(await verdict(repo)).toBe("passed failed");
  }, 60_000);

  test("has the user's downloads, and not what they installed", async () => {
    using world = new World();
    const users = withMaven(world);
    writeFiles(users, { ...downloaded("fetched"), ...downloaded("mine", "") });
    const repo = await world.repo("app", {
      ...tomlWith([`${MVN} -o validate`, `${MVN} -o validate -f other`]),
      "pom.xml": childOf("fetched"),
      "other/pom.xml": childOf("mine"),
    });
    expect(await verdict(repo, { env: { LOCAL_CHECK_CACHE_DIR: world.path("my cache") } })).toBe("passed failed");
  }, 60_000);

  test("keeps what a run downloads for the next", async () => {
    using world = new World();
    withMaven(world);
    writeFiles(world.path("remote"), { [fileOf("far")]: pom("far") });
    const repo = await world.repo("app", { ...tomlWith([`${MVN} validate`]), "pom.xml": childOf("far") });
    await expectGreen(repo);
    writeFiles(world.root, { remote: null });
    await expectGreen(repo, {}, "--force");
  }, 60_000);
});

const LIST = 'cd "${MAVEN_DEBUG_OPTS##*-Dmaven.repo.local=}"; test "$(echo test/*/1)" = test/fetched/1';

test.concurrent.each([
  ["settings.xml", (to) => [{ ".m2/settings.xml": `<settings><localRepository>${to}</localRepository></settings>` }]],
  ["MAVEN_OPTS", (to) => [{}, { MAVEN_OPTS: `-Xmx1g -Dmaven.repo.local=${to}` }]],
])("a repository that %s has moved lends only what was downloaded", async (_, moving) => {
  using world = new World();
  const [files, env] = moving(world.path("moved"));
  writeFiles(world.home, files);
  writeFiles(world.path("moved"), {
    ...downloaded("fetched"),
    ...downloaded("from-the-tree", "tree"),
    ...downloaded("published-over"),
    "test/published-over/maven-metadata-local.xml": "<versions><version>1</version></versions>",
    [fileOf("copied")]: pom("copied"),
  });
  const inTree = "<repositories><repository><id>tree</id><url>file://${basedir}/repo</url></repository></repositories>";
  await expectGreen(await world.repo("app", { ...tomlWith([LIST]), "pom.xml": pom("app", inTree) }), { env });
});

test.concurrent("an install that is reused is put back for the checks behind it", async () => {
  using world = new World();
  const folder = '"${MAVEN_DEBUG_OPTS##*-Dmaven.repo.local=}/test"';
  const install = { script: `mkdir -p ${folder}`, inputs: ["pom.xml"], outputs: "auto" };
  const repo = await world.repo("app", { ...tomlWith([install, `test -d ${folder}`]), "pom.xml": pom("app") });
  expect([await verdict(repo), await verdict(repo)]).toEqual(["passed passed", "reused passed"]);
});

test.concurrent("Gradle and sbt are told to publish into the job's folders", async () => {
  using world = new World();
  const script = `for options in "$GRADLE_OPTS" "$SBT_OPTS" "$JAVA_OPTS"; do
      case $options in *-Dmaven.repo.local=*/scratch/*-Dsbt.ivy.home=*/scratch/*) ;; *) exit 1;; esac
    done
    test "\${JAVA_OPTS%% *}" = -Xmx1g`;
  await expectGreen(await world.repo("app", tomlWith([script])), { env: { JAVA_OPTS: "-Xmx1g" } });
});

testWith("bwrap")("in the sandbox, too, an install lasts for one run", async () => {
  using world = new World();
  const script = 'folder=${MAVEN_DEBUG_OPTS##*-Dmaven.repo.local=}; mkdir -p "$folder"; mkdir "$folder/test"';
  const repo = await world.repo("app", { ...tomlWith([script]), "pom.xml": pom("app") });
  expect(await checkConfined(repo)).toMatchObject({ state: "success" });
  await repo.commit({ a: "" });
  expect(await checkConfined(repo)).toMatchObject({ state: "success" });
});
