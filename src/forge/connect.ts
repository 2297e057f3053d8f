import type { Forge, ForgeKind, RepoAddress } from "./forge.ts";
import { findLogin, type Login } from "./login.ts";

type Adapter = new (address: RepoAddress, login: Login) => Forge;

const ADAPTERS: Record<ForgeKind, () => Promise<Adapter>> = {
  github: async () => (await import("./github/github.ts")).GitHub,
  gitea: async () => (await import("./gitea/gitea.ts")).Gitea,
};

/** Finds the host's token and sends nothing yet. Keep the result: finding a token may start `gh`. */
export async function connect(address: RepoAddress): Promise<Forge> {
  const [login, Adapter] = await Promise.all([findLogin(address), ADAPTERS[address.kind]()]);
  return new Adapter(address, login);
}
