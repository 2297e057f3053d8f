import { Store } from "../store/store.ts";

/** The store that a front end hands to its operations. Nothing is opened until one of them needs it. */
export function openStore(): Store {
  return new Store();
}
