import type { Command } from "commander";
import { FEWEST_AT_ONCE } from "../config/defaults.ts";
import { addExamples, handler, repeated, wholeNumber } from "./command.ts";
import type { InitFlags, InviteFlags, PoolFlags, RevokeFlags, WorkerFlags } from "./handlers/pool.ts";

const handlers = (): Promise<typeof import("./handlers/pool.ts")> => import("./handlers/pool.ts");

export function addPool(program: Command): void {
  const pool = program.command("pool").description("share workers and passes with a team");
  pool
    .command("init")
    .description("write a NATS server's config, with TLS and keys")
    .option("--url <url>", "where the others reach it (default: this machine's name, port 4222)")
    .option("--json", "print the outcome as JSON")
    .action(handler(async (flags: InitFlags) => (await handlers()).initCommand(flags)));
  pool
    .command("invite")
    .description("make a key for a member or a worker, in place of any that it had")
    .argument("<name>", "the person's or the machine's name")
    .option("--repo <repo>", "[host/]owner/name, which it may use (repeatable; default: this one)", repeated)
    .option("--worker", "it may run jobs and write passes")
    .option("-o, --output <file>", "where to write the key")
    .option("--json", "print the outcome as JSON")
    .action(handler(async (name: string, flags: InviteFlags) => (await handlers()).inviteCommand(name, flags)));
  pool
    .command("revoke")
    .description("shut a member or a worker out")
    .argument("<name>", "as it was invited")
    .option("--repo <repo>", "only of this repository (repeatable)", repeated)
    .option("--json", "print the outcome as JSON")
    .action(handler(async (name: string, flags: RevokeFlags) => (await handlers()).revokeCommand(name, flags)));
  pool
    .command("join")
    .description("use a key on this machine")
    .argument("<file>", "what pool invite wrote")
    .option("--json", "print the outcome as JSON")
    .action(handler(async (file: string, flags: PoolFlags) => (await handlers()).joinCommand(file, flags)));
  pool
    .command("status")
    .description("show the workers, the queues and what reuse has saved")
    .option("--json", "print the status as JSON")
    .action(handler(async (flags: PoolFlags) => (await handlers()).statusCommand(flags)));
  addExamples(
    pool,
    "drover pool init --url nats://build.example.com:4222",
    "drover pool invite laptop --repo acme/app",
    "drover pool invite mac-mini --repo acme/app --worker",
    "drover pool join laptop.key",
    "drover pool status",
    "drover pool revoke laptop",
  );
}

export function addWorker(program: Command): void {
  const command = program
    .command("worker")
    .description("run the pool's checks on this machine")
    .option("--label <name>", "a label that it has besides its platform and architecture (repeatable)", repeated)
    .option("--name <name>", "what members see (default: its key's name)")
    .option(
      "-j, --jobs <n>",
      `how many jobs it takes at once (default: one per core and at least ${FEWEST_AT_ONCE})`,
      wholeNumber(1),
    )
    .action(handler(async (flags: WorkerFlags) => (await handlers()).workerCommand(flags)));
  addExamples(command, "drover worker", "drover worker --label xcode-16 --jobs 1");
}
