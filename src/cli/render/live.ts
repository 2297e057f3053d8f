import type { Output } from "./output.ts";

const FRAMES = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const FRAME_MS = 100;

/** Lines that are redrawn in place under the finished ones. In a pipe, only the finished lines appear. */
export class LiveLines {
  private draw: (((text: string) => void) & { clear(): void }) | undefined;
  private readonly timer: Timer | undefined;
  private frame = 0;
  private stopped = false;

  constructor(
    private readonly output: Output,
    private readonly render: (spinner: string) => string[],
  ) {
    // The first frame comes after a pause, so a quick run never loads the library.
    if (output.isTerminal) this.timer = setInterval(() => this.redraw(), FRAME_MS);
  }

  print(line: string): void {
    this.draw?.clear();
    this.output.line(line);
  }

  [Symbol.dispose](): void {
    this.stopped = true;
    clearInterval(this.timer);
    this.draw?.clear();
  }

  private async redraw(): Promise<void> {
    const { createLogUpdate } = await import("log-update");
    if (this.stopped) return;
    if (!this.draw) {
      this.output.stream.on("error", () => this[Symbol.dispose]());
      this.draw = createLogUpdate(this.output.stream, { showCursor: true });
    }
    const spinner = this.output.paint("cyan", FRAMES.charAt(this.frame++ % FRAMES.length));
    this.draw(this.render(spinner).join("\n"));
  }
}
