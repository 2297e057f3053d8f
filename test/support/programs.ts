import { describe, test } from "bun:test";

/** Where a system program is: `$DROVER_TEST_<NAME>` if that is set, else on the PATH. Null when it is missing. */
export function findProgram(name) {
  return Bun.which(process.env[`DROVER_TEST_${name.toUpperCase().replaceAll("-", "_")}`] || name);
}

function requiring(programs, declare) {
  const missing = programs.filter((name) => !findProgram(name)).join(", ");
  if (!missing) return declare;
  const standIn = (name) => {
    if (process.env.DROVER_TEST_NO_SKIP !== "1") return test.skip(`${name} (needs ${missing})`, () => {});
    test(name, () => {
      throw new Error(`This test needs ${missing}, and DROVER_TEST_NO_SKIP=1 forbids skipping it.`);
    });
  };
  return Object.assign(standIn, { each: () => standIn, concurrent: standIn });
}

/** `test`, unless a program is missing: then the test is skipped by name, or fails under DROVER_TEST_NO_SKIP=1. */
export function testWith(...programs) {
  return requiring(programs, test);
}

/** The same for `describe`. With a program missing, the group's body does not run. */
export function describeWith(...programs) {
  return requiring(programs, describe);
}
