import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { DroverError } from "../system/errors.ts";
import { capture } from "../system/exec.ts";
import { remove } from "../system/files.ts";

/** Lets the user change some text in the editor that git would open. */
export async function edit(text: string): Promise<string> {
  const folder = mkdtempSync(join(tmpdir(), "drover-edit-"));
  const file = join(folder, "reply.md");
  try {
    await Bun.write(file, `${text}\n`);
    const editor = (await capture(["git", "var", "GIT_EDITOR"])).stdout.trim() || "vi";
    const exitCode = await Bun.spawn(["sh", "-c", `${editor} "$1"`, "sh", file], {
      stdio: ["inherit", "inherit", "inherit"],
    }).exited;
    if (exitCode !== 0) throw new DroverError(`The editor exited with ${exitCode}, so nothing was sent.`);
    return (await Bun.file(file).text()).trim();
  } finally {
    remove(folder);
  }
}
