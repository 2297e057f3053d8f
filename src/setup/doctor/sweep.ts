import { type Settings, settingsPath } from "../../config/settings.ts";
import type { ForgeHost } from "../../forge/forge.ts";
import { entryOf, knownHosts } from "../../forge/hosts.ts";
import { answered } from "../../forge/http/failures.ts";
import { userOn } from "../../forge/repository.ts";
import type { Repo } from "../../repo/repo.ts";
import { broken, type Diagnosis } from "./finding.ts";

/** A token that is refused has reached the API, and is the `forge` line's concern. */
function answers(host: ForgeHost): Promise<boolean> {
  return userOn(host).then(
    () => true,
    (error: unknown) => answered(error, 401) || answered(error, 403),
  );
}

/** A sweep has no remote to take the API's address from. Gives nothing unless only the remote's address works. */
export async function examineSweep({ remotes }: Repo, settings: Settings): Promise<Diagnosis[]> {
  const own = remotes.base?.address;
  const swept = knownHosts(settings).find(({ host }) => host === own?.host);
  if (!own || !swept || swept.api === own.api || (await answers(swept)) || !(await answers(own))) return [];
  const lines = `${entryOf(own.host, settings) ? "" : `kind = "${own.kind}" and `}api = "${own.api}"`;
  return [
    broken(
      `A sweep and the service have no remote to go by, so they would ask ${swept.api}, where no API answers.`,
      `Add ${lines} under [forges."${own.host}"] in ${settingsPath()}.`,
    ),
  ];
}
