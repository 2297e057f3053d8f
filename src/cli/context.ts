import type { OpContext, OpEvent } from "../ops/context.ts";
import { openStore } from "../ops/store.ts";
import type { Interrupt } from "../system/interrupt.ts";
import { watchSignals } from "../system/interrupt.ts";
import { Output } from "./render/output.ts";

export type CliContext<Event = never> = OpContext<Event> & { output: Output };

/** Lets an operation run in this process's folder, stop at its signals and talk to its terminal. */
export function contextFor(command: string, flags: { json?: boolean }): CliContext {
  const output = Output.for(flags);
  let interrupt: Interrupt | undefined;
  function emit(event: OpEvent): void {
    if (event.type === "progress") {
      const time = new Date().toTimeString().slice(0, 8);
      output.line(`${output.paint("dim", time)} ${output.paint(undefined, event.text)}`);
    } else if ("text" in event) output.say(event.text, event.type === "warning" ? "yellow" : undefined);
  }
  const store = openStore();
  return {
    output,
    store,
    command,
    cwd: process.cwd(),
    attended: true,
    interrupt: () => (interrupt ??= watchSignals()),
    emit,
  };
}
