import { openServiceLog } from "../../ops/service.ts";
import { ExitCode } from "../../system/errors.ts";

export interface LogsFlags {
  lines: number;
  follow?: boolean;
}

/** False once nobody reads it, as after `| head`. */
function print(text: string): Promise<boolean> {
  return new Promise((resolve) => process.stdout.write(text, (error) => resolve(!error)));
}

export async function logs({ lines, follow }: LogsFlags): Promise<ExitCode> {
  using reader = openServiceLog();
  const all = reader.read();
  if (!all) console.error("The service has logged nothing yet.");
  process.stdout.on("error", () => {});
  let text = all
    .split("\n")
    .slice(-lines - 1)
    .join("\n");
  while ((!text || (await print(text))) && follow) {
    await Bun.sleep(200);
    text = reader.read();
  }
  return ExitCode.ok;
}
