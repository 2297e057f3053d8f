import { beforePush } from "../ops/pre-push.ts";
import { openStore } from "../ops/store.ts";
import { messageOf } from "../system/errors.ts";
import { printable } from "../system/text.ts";

/** Never fails and never waits for the network: a push must go on whatever happens here. */
export async function prePush(url: string = ""): Promise<void> {
  try {
    const place = { store: openStore(), cwd: process.cwd() };
    for (const { sha, branch, setback } of await beforePush(place, url, await Bun.stdin.text())) {
      const short = sha.slice(0, 7);
      const news = setback
        ? `did not pass: ${printable(setback)}. See "drover log ${short}".`
        : `has not been validated. Run "drover check ${short}".`;
      console.warn(`drover: ${branch} (${short}) ${news}`);
    }
  } catch (error) {
    console.warn(`drover: nothing was posted: ${messageOf(error)}`);
  }
}
