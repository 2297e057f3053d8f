// An install that was made with the user's login stands in for the sandbox's own. Nothing flows the other way.

import { join, relative } from "node:path";
import { lockWorkspace } from "../../run/workspace.ts";
import type { PlannedCheck } from "../config/plan.ts";
import { copyEntry, type InstallCopy, moved } from "./copy-install.ts";
import { traceSecrets } from "./credentials.ts";
import { type KeySources, Keys } from "./keys.ts";
import type { Outputs } from "./outputs.ts";
import type { Reads, SeenReads } from "./reads.ts";
import { NOTHING_READ } from "./reads.ts";
import { ruleFor } from "./rules.ts";
import type { Copier, Offer, Produced, Shelf } from "./shelf.ts";
import { copyShelf, holdsFiles, producedOn, shelvesIn } from "./shelf.ts";

/** Where a sandboxed run may get its installs. */
export interface InstallSource {
  /** It may take an install to answer. */
  workspaces(): Promise<string[]>;
  /** Brings what the install downloaded to this folder. Without it, only one that left files can be used. */
  shareDownloads?(from: string, toolsDir: string): Promise<void>;
}

export interface FlowOptions {
  /** Other workspaces may take this run's installs. */
  offers: boolean;
  /** Asked in order. */
  sources: InstallSource[];
}

/** One run's side of it. */
export class Flow {
  constructor(
    private readonly options: FlowOptions & { toolsDir: string; handsOn: boolean },
    /** With `surroundings` that are the same inside and outside a sandbox. */
    private readonly keySources: Omit<KeySources, "reads" | "common">,
    private readonly reads: Reads,
  ) {}

  async offerOf(check: PlannedCheck, outputs: Outputs): Promise<Offer | undefined> {
    if (!this.options.offers) return undefined;
    const known = this.keySources.checks.map((one) => [
      one.name,
      { ...this.reads.of(one), opened: this.reads.all(one) },
    ]);
    const reads = Object.fromEntries(known);
    const { index } = check;
    const configFiles = [...this.reads.configFiles];
    return {
      key: await this.keyOf(check, { reads, configFiles }),
      reads,
      configFiles,
      index,
      folders: outputs.folders,
      secrets: traceSecrets(),
    };
  }

  /** Puts another workspace's install on the check's shelf, under `keyNow()`. Returns whether there was one. */
  async bringIn(check: PlannedCheck, outputs: Outputs, keyNow: () => Promise<string>): Promise<boolean> {
    for (const source of this.options.sources) {
      for (const workspace of await source.workspaces()) {
        for (const shelf of shelvesIn(workspace)) {
          const { produced } = shelf;
          if (!produced.offer || !(await this.fits(check, produced, source))) continue;
          // What it opened there counts here, where nobody will see it run.
          this.reads.add(check, produced.offer.reads[check.name] ?? {});
          using lock = lockWorkspace(workspace);
          if (!lock || producedOn(shelf.folder)?.key !== produced.key) continue;
          if (!(await this.copy(check, await keyNow(), shelf, outputs))) continue;
          await source.shareDownloads?.(workspace, this.options.toolsDir);
          return true;
        }
      }
    }
    return false;
  }

  private keyOf(
    check: PlannedCheck,
    { reads: seen, configFiles }: Pick<Offer, "reads" | "configFiles">,
  ): Promise<string> {
    const of = ({ name }: PlannedCheck): SeenReads => seen[name] ?? NOTHING_READ;
    const reads = { of, rule: (one: PlannedCheck) => ruleFor(one, [...of(one).opened, ...configFiles]) };
    return new Keys({ ...this.keySources, reads, common: "any workspace" }).of(check);
  }

  private async fits(check: PlannedCheck, { offer, paths }: Produced, source: InstallSource): Promise<boolean> {
    if (!offer || !Object.hasOwn(offer.reads, check.name)) return false;
    if (this.options.handsOn && offer.index !== check.index) return false;
    return (holdsFiles(paths) || source.shareDownloads !== undefined) && offer.key === (await this.keyOf(check, offer));
  }

  private async copy(check: PlannedCheck, key: string, shelf: Shelf, outputs: Outputs): Promise<boolean> {
    const { workspace } = shelf;
    const { offer, paths, rewritten = [] } = shelf.produced;
    const moves = (offer?.folders ?? []).flatMap((folder, at): InstallCopy["moves"] => {
      const own = outputs.folders[at];
      return own ? [[join(workspace, folder), join(outputs.workspace, own)]] : [];
    });
    const copy = { from: workspace, moves, secrets: offer?.secrets ?? [] };
    const here = (path: string): string => relative(outputs.workspace, moved(join(workspace, path), copy));
    const produced = { key, paths: paths.map(here), rewritten: rewritten.map(here) };
    if ([...produced.paths, ...produced.rewritten].some((path) => path.startsWith("../"))) return false;
    const copier: Copier = { here, copy: (source, target, path) => copyEntry(source, target, path, copy) };
    return outputs.shelve(check, produced, (stage) => copyShelf(shelf, stage, copier));
  }
}
