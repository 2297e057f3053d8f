import { fstatSync } from "node:fs";
import { printable } from "../../system/text.ts";

const STYLES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, cyan: 36 } as const;
export type Style = keyof typeof STYLES;

/** Where a command talks to a person: stdout, or stderr when stdout carries JSON. */
export class Output {
  readonly isTerminal: boolean;
  private readonly coloured: boolean;

  constructor(private readonly fd: 1 | 2) {
    // Asking the stream loads 6 ms of modules, which a pipe or a file need not pay for.
    this.isTerminal = fstatSync(fd).isCharacterDevice() && this.stream.isTTY === true && process.env.TERM !== "dumb";
    this.coloured = !process.env.NO_COLOR && (this.isTerminal || Boolean(Number(process.env.FORCE_COLOR)));
  }

  static for(options: { json?: boolean }): Output {
    return new Output(options.json ? 2 : 1);
  }

  get stream(): NodeJS.WriteStream {
    return this.fd === 1 ? process.stdout : process.stderr;
  }

  /** One line in one style. */
  say(text: string, style?: Style): void {
    this.line(this.paint(style, text));
  }

  /** Text from a config, a log or a forge goes through here, which also makes it inert. */
  paint(style: Style | undefined, text: string): string {
    return style && this.coloured ? `\x1b[${STYLES[style]}m${printable(text)}\x1b[0m` : printable(text);
  }

  line(text: string = ""): void {
    // `console` ignores a terminal that has gone away; `warn` would add a colour of its own.
    if (this.fd === 1) console.log("%s", text);
    else Bun.write(Bun.stderr, `${text}\n`).catch(() => {});
  }
}
