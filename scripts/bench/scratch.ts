import { cpSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { MB } from "../../plugin/src/basics/quantities.ts";
import { listFiles } from "../../plugin/src/system/files.ts";
import { entryNow } from "../../plugin/src/workspace/listing.ts";
import { inScratchCopy } from "../../plugin/src/workspace/scratch.ts";
import { Workspace } from "../../plugin/src/workspace/workspace.ts";
import type { Folder } from "../../plugin/test/e2e/harness/folder.ts";
import { CHECKOUT } from "../../plugin/test/e2e/harness/index.ts";
import { type Figure, median, ms, timed } from "./measure.ts";
import { fill } from "./scale.ts";

const LOOPS = 3;
const LATER_COPIES = 3;
/** Files that have only just been written are copied each time. */
const AGEING_MS = 2500;

/** What a scratch copy costs in a small project that has this checkout's own `node_modules`. */
export async function measureScratch(newRepository: () => Folder): Promise<Figure[]> {
  const project = fill(newRepository(), 200);
  const packages = project.path("node_modules");
  cpSync(realpathSync(join(CHECKOUT, "node_modules")), packages, { recursive: true, verbatimSymlinks: true });
  const files = await listFiles(packages, new Set());
  const bytes = files.reduce((sum, path) => sum + (entryNow(path)?.size ?? 0), 0);
  await setTimeout(AGEING_MS);

  const workspace = new Workspace(project.directory, newRepository().directory);
  const present = await workspace.snapshot();
  const spans = { first: [] as number[], later: [] as number[] };
  for (let round = 0; round < LOOPS; round++) {
    const loop = new AbortController();
    const copy = (): Promise<number> =>
      timed(() => inScratchCopy(workspace, { snapshot: present, present, keepUntil: loop.signal }, async () => {}));
    spans.first.push(await copy());
    for (let run = 0; run < LATER_COPIES; run++) spans.later.push(await copy());
    loop.abort();
  }
  const size = `${Math.round(bytes / MB)} MB of dependencies in ${files.length.toLocaleString("en")} files`;
  return [
    { name: `a loop's first scratch copy, with ${size}`, value: ms(median(spans.first)) },
    { name: "each later one", value: ms(median(spans.later)) },
  ];
}
