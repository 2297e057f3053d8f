import * as v from "valibot";
import type { RepoAddress } from "./forge.ts";

/** For an address inside something that is stored. */
export const addressSchema: v.GenericSchema<unknown, RepoAddress> = v.object({
  kind: v.picklist(["github", "gitea"]),
  host: v.string(),
  api: v.string(),
  owner: v.string(),
  name: v.string(),
});
