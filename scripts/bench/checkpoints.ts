import { Recorder } from "../../plugin/src/runtime/recorder.ts";
import { Workspace } from "../../plugin/src/workspace/workspace.ts";
import type { Folder } from "../../plugin/test/e2e/harness/folder.ts";
import { atMost, type Figure, median, ms, timed, times } from "./measure.ts";
import { fill } from "./scale.ts";

const FILES = 50_000;
const RUNS = 7;

/** How long an edit that comes at once waits for a checkpoint, against a `git status` in the same repository. */
export async function measureCheckpoints(newRepository: () => Folder): Promise<Figure[]> {
  const project = newRepository();
  // Packed as a clone is, and not in the background while it is timed.
  project.git("config", "gc.auto", "0");
  fill(project, FILES).git("gc", "--quiet");
  project.git("status");
  const spans = { status: [] as number[], first: [] as number[], later: [] as number[] };
  for (let run = 0; run < RUNS; run++) {
    const store = newRepository().directory;
    const recorder = new Recorder(new Workspace(project.directory, store), "bench", store);
    const wait = async (iteration?: number): Promise<number> => {
      project.write(`src/1/${1 + 100 * run}.js`, `export default "${run} ${iteration}";\n`);
      const saved = recorder.save({ type: "checkpoint", iteration }, Promise.resolve());
      const time = await timed(() => recorder.hasRead());
      const [warning] = await saved;
      if (warning) throw new Error(warning);
      return time;
    };
    spans.first.push(await wait());
    spans.later.push(await wait(1), await wait(2));
    spans.status.push(await timed(() => project.git("status", "--porcelain")));
  }
  const status = median(spans.status);
  const figure = (name: string, time: number, limit: number): Figure =>
    atMost(`${name}, on 50,000 files`, time / status, limit, times, `${ms(time)} against ${ms(status)}`);
  return [
    figure("the first edit's wait against git status", median(spans.first), 5),
    figure("a later turn's wait against git status", median(spans.later), 2),
  ];
}
