import type { CheckEvent } from "../../check/schedule.ts";
import type { CheckResult, Outcome } from "../../config/api.ts";
import { unreachableCase } from "../../system/errors.ts";
import { formatDuration, plural, shortSha, someOf } from "../../system/text.ts";
import { LiveLines } from "./live.ts";
import type { Output, Style } from "./output.ts";

const MARKS: Record<Outcome, [mark: string, style: Style]> = {
  passed: ["✓", "green"],
  reused: ["✓", "green"],
  failed: ["✗", "red"],
  skipped: ["-", "yellow"],
  cancelled: ["·", "dim"],
};

const PHASES = { checkout: "Checking out", setup: "Setting up", checks: undefined, teardown: "Tearing down" };

const WAITS = {
  share: "waits for other checks on this machine",
  key: "waits for the same check in another run",
  worker: "waits for a free worker",
};

function detailOf({ outcome, durationMs, reason, savedMs = 0, worker }: CheckResult): string {
  const where = worker ? ` on ${worker.name}` : "";
  if (outcome === "passed") return `passed in ${formatDuration(durationMs)}${where}`;
  if (outcome === "reused") return `reused${worker ? ` from ${worker.name}` : ""}, saving ${formatDuration(savedMs)}`;
  return `${outcome}${where}${reason ? `: ${reason}` : ""}`;
}

function notesOn({ rewrote, alsoRead }: CheckResult): string[] {
  return [
    ...(rewrote ? [`In its job's own checkout, it changed ${someOf(rewrote)}.`] : []),
    ...(alsoRead ? [`It read what its inputs leave out, which counts from now on: ${someOf(alsoRead)}.`] : []),
  ];
}

export function checkLine(output: Output, result: CheckResult): string {
  const [mark, style] = MARKS[result.outcome];
  const line = `${output.paint(style, mark)} ${output.paint(undefined, result.name)} ${output.paint("dim", detailOf(result))}`;
  return [line, ...notesOn(result).map((note) => `  ${output.paint("yellow", note)}`)].join("\n");
}

/** Shows a run as it goes: a live line for each running check on a terminal, plain lines in a pipe. */
export class CheckProgress {
  private readonly live: LiveLines;
  private readonly running = new Map<number, number>();
  /** Why a check that is ready has not started. */
  private readonly held = new Map<number, string>();
  private readonly places = new Map<number, string>();
  private names: string[] = [];
  private waiting = new Set<number>();
  private phase: string | undefined;

  constructor(private readonly output: Output) {
    this.live = new LiveLines(output, (spinner) => this.lines(spinner));
  }

  readonly emit = (event: CheckEvent): void => {
    const { output } = this;
    switch (event.type) {
      case "planned":
        this.names = event.names.map((name) => output.paint(undefined, name));
        this.running.clear();
        this.waiting = new Set(event.names.keys());
        this.held.clear();
        this.live.print(
          `Validating ${output.paint("bold", event.dirty ? "the working tree" : shortSha(event.sha))}: ${plural(event.names.length, "check")}`,
        );
        return;
      case "joined":
        this.live.print(
          `Joining the run of this commit that began ${formatDuration(Date.now() - event.startedAt)} ago.`,
        );
        return;
      case "phase":
        this.phase = PHASES[event.phase];
        return;
      case "waiting":
        this.held.set(event.index, WAITS[event.wait]);
        if (!output.isTerminal) this.live.print(`> ${this.names[event.index]} ${WAITS[event.wait]}`);
        return;
      case "started":
        this.waiting.delete(event.index);
        this.running.set(event.index, performance.now());
        this.places.set(event.index, event.worker ? output.paint(undefined, ` on ${event.worker}`) : "");
        if (!output.isTerminal) this.live.print(`> ${this.names[event.index]} started${this.places.get(event.index)}`);
        return;
      case "notice":
        this.live.print(output.paint("yellow", event.text));
        return;
      case "finished":
        this.waiting.delete(event.index);
        this.running.delete(event.index);
        this.live.print(checkLine(output, event.result));
        return;
      default:
        unreachableCase(event);
    }
  };

  [Symbol.dispose](): void {
    this.live[Symbol.dispose]();
  }

  private lines(spinner: string): string[] {
    const dim = (text: string): string => this.output.paint("dim", text);
    const running = [...this.running].map(
      ([index, since]) =>
        `${spinner} ${this.names[index]} ${dim(formatDuration(performance.now() - since) + this.places.get(index))}`,
    );
    const waiting = [...this.waiting]
      .sort((a, b) => Number(this.held.has(b)) - Number(this.held.has(a)))
      .map((index) => dim(`  ${this.names[index]} ${this.held.get(index) ?? ""}`.trimEnd()));
    return [...(this.phase ? [`${spinner} ${this.phase}`] : []), ...running, ...waiting.slice(0, 8)];
  }
}
