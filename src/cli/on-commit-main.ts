// The process that the post-commit hook leaves behind. It has no terminal.
import { constants, getPriority, setPriority } from "node:os";
import { checkNewCommit } from "../ops/on-commit.ts";
import { contextFor } from "./context.ts";

setPriority(Math.max(getPriority(), constants.priority.PRIORITY_BELOW_NORMAL));
const [sha = "", ref = ""] = process.argv.slice(2);
await checkNewCommit({ ...contextFor("hook post-commit", {}), attended: false }, { sha, ref });
