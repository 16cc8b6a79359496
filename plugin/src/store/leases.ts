// Which loops are at work in a checkout, whichever host runs them and in whichever of its folders.

import { mkdirSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Definition } from "../engine/definition.ts";
import { isActive, type Loop } from "../engine/loop.ts";
import { workOf } from "../engine/work/index.ts";
import { writeWhole } from "../system/atomic.ts";
import { gitRoot, type Layout, namesIn } from "../system/paths.ts";
import { digest } from "../system/text.ts";
import { Owners } from "./owners.ts";
import { stateHome } from "./private-folder.ts";
import { Records } from "./records.ts";

function folderOf({ directory }: Layout): string {
  const real = realpathSync.native(directory);
  return join(stateHome(), "leases", digest(gitRoot(real) ?? real));
}

/** A lease only points at the loop's record. It holds while that is active in a live process, so a kill frees it. */
export function takeLease(layout: Layout, id: string): void {
  const { directory, projectFolder, userFolder } = layout;
  mkdirSync(folderOf(layout), { recursive: true, mode: 0o700 });
  writeWhole(join(folderOf(layout), `${id}.json`), JSON.stringify({ directory, projectFolder, userFolder }));
}

function holderOf(folder: string, id: string): Loop | undefined {
  const lease = join(folder, `${id}.json`);
  try {
    const records = new Records(JSON.parse(readFileSync(lease, "utf8")));
    const { loop } = records.load(id) ?? {};
    if (loop && isActive(loop)) return new Owners(records).hasLiveOwner(id) ? loop : undefined;
  } catch {
    // Its folder is gone.
  }
  rmSync(lease, { force: true });
  return undefined;
}

/** A loop that commits or takes back has the checkout alone. Gives the reason why this one can't have it now. */
export function describeRival(layout: Layout, definition: Definition, ownId?: string): string | undefined {
  const folder = folderOf(layout);
  const ids = namesIn(folder).flatMap((name) => name.match(/^(\w+)\.json$/)?.[1] ?? []);
  const others = ids.flatMap((id) => (id !== ownId && holderOf(folder, id)) || []);
  const rival = others.find((other) => workOf(other).rounds ?? workOf({ definition }).rounds);
  if (!rival) return undefined;
  return `loop ${rival.id} is at work in this folder, and one of the two needs the folder to itself. Stop that loop, or give a new one a checkout of its own with --worktree`;
}
