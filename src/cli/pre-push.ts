import { beforePush } from "../ops/pre-push.ts";
import { openStore } from "../ops/store.ts";
import { messageOf } from "../system/errors.ts";

/** Never fails and never waits for the network: a push must go on whatever happens here. */
export async function prePush(url: string = ""): Promise<void> {
  try {
    const place = { store: openStore(), cwd: process.cwd() };
    for (const { sha, branch } of await beforePush(place, url, await Bun.stdin.text())) {
      console.warn(
        `drover: ${branch} (${sha.slice(0, 7)}) has not been validated. Run "drover check ${sha.slice(0, 7)}".`,
      );
    }
  } catch (error) {
    console.warn(`drover: nothing was posted: ${messageOf(error)}`);
  }
}
