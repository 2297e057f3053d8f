import { DroverError, SEE_DOCTOR } from "../system/errors.ts";

export function unreadableInStore(what: string, why: string): DroverError {
  return new DroverError(`drover cannot read ${what}, in its store: ${why}. ${SEE_DOCTOR}`);
}

/** Apart from `parseStored`, so that the hook does not load the schemas' library. */
export function storedJson<Value>(json: string, what: string): Value {
  try {
    return JSON.parse(json);
  } catch {
    throw unreadableInStore(what, "it is not JSON");
  }
}
