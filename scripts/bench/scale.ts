import { getHeapStatistics } from "node:v8";
import { pendingItems } from "../../plugin/src/engine/work/items.ts";
import { mergeSteps } from "../../plugin/src/engine/work/steps.ts";
import { scan } from "../../plugin/src/inputs/scan.ts";
import { compareWithStart } from "../../plugin/src/proofs/tests/comparison.ts";
import { splitChanges } from "../../plugin/src/proofs/tests/split.ts";
import { noSteps } from "../../plugin/src/protocol/steps.ts";
import { Workspace } from "../../plugin/src/workspace/workspace.ts";
import type { Folder } from "../../plugin/test/e2e/harness/folder.ts";
import { Random } from "../soak/random.ts";
import { type Figure, heapInUse, median, ms, timed } from "./measure.ts";

/** Ten times the input may cost this much more before it counts as worse than linear: caches and timing are noisy. */
const LINEAR = 15;
const RUNS = 7;

const range = (count: number): number[] => Array.from({ length: count }, (_, index) => index);

/** The median time of a run, and how far the heap grows during one. */
async function cost(work: () => unknown): Promise<{ time: number; bytes: number }> {
  await work();
  const runs: { time: number; bytes: number }[] = [];
  for (const _ of range(RUNS)) {
    const before = heapInUse();
    let peak = 0;
    const sample = (): void => {
      peak = Math.max(peak, getHeapStatistics().used_heap_size - before);
    };
    const sampler = setInterval(sample, 5);
    const time = await timed(work);
    clearInterval(sampler);
    sample();
    runs.push({ time, bytes: peak });
  }
  return { time: median(runs.map(({ time }) => time)), bytes: median(runs.map(({ bytes }) => bytes)) };
}

async function compare(
  name: string,
  usual: number,
  prepare: (size: number) => Promise<() => unknown>,
): Promise<Figure> {
  const [small, large] = [await cost(await prepare(usual)), await cost(await prepare(usual * 10))];
  const megabytes = (bytes: number): string => `${(bytes / 2 ** 20).toFixed(1)} MB`;
  return {
    name: `${name}: ${usual.toLocaleString("en")} and ${(usual * 10).toLocaleString("en")}`,
    value: `${ms(small.time)} and ${ms(large.time)}; ${megabytes(small.bytes)} and ${megabytes(large.bytes)}`,
    target: "linear",
    met: large.time <= small.time * LINEAR && large.bytes <= Math.max(small.bytes, 2 ** 20) * LINEAR,
  };
}

/** One file in ten is a test. */
export function fill(folder: Folder, count: number): Folder {
  for (const index of range(count)) {
    const test = `test("case ${index}", () => {\n  expect(run(${index})).toBe(${index});\n});\n`;
    folder.write(
      `src/${index % 100}/${index}.${index % 10 ? "js" : "test.js"}`,
      index % 10 ? `export default ${index};\n` : test,
    );
  }
  folder.git("add", "--all");
  folder.git("commit", "--quiet", "--message", "Fill");
  return folder;
}

export async function measureScale(newRepository: () => Folder): Promise<Figure[]> {
  const repositories = new Map([2000, 20_000].map((count) => [count, fill(newRepository(), count)]));
  const repository = (count: number): Folder => repositories.get(count) as Folder;
  const { parseWorklist, readReplies } = (await import("../../plugin/src/reading/jobs.ts")).JOBS;
  let edits = 0;
  return [
    await compare("a reply's KB", 20, async (kilobytes) => {
      const lines = [
        "## A part of the work",
        "",
        "",
        "Some **prose** about the `code`, of the length that a sentence has.",
        "- [x] A step that is finished",
        "  - A detail of it",
        "```js\nconst x = 1;\n```",
      ];
      const random = new Random(1);
      let text = "";
      while (text.length < kilobytes * 1024) text += `${lines[random.below(lines.length)]}\n`;
      // What was parsed last is remembered, so each run gets lines of its own.
      let runs = 0;
      return () => readReplies([text.replaceAll("work", `work ${runs++}`)]);
    }),
    await compare("steps, half of them reworded", 100, async (count) => {
      const open = range(count).map((index) => `Add the route for page ${index}`);
      const completed = range(count / 2).map((index) => `Added the new route for page ${index}`);
      const steps = { ...noSteps(), completed, open: open.slice(count / 2) };
      return () => mergeSteps({ ...noSteps(), open }, { steps, listsOpen: true, prose: "" }, false);
    }),
    await compare("a worklist's items", 1000, async (count) => {
      const items = range(count).map((index) => `src/file-${index}.js`);
      return () =>
        pendingItems(parseWorklist({ name: "list", files: { "": items.join("\n") } }), {
          ...noSteps(),
          completed: items.slice(0, count / 2),
        });
    }),
    await compare("a checkpoint's files", 2000, async (count) => {
      const workspace = new Workspace(repository(count).directory, newRepository().directory);
      return () => {
        repository(count).write("edited.txt", `${edits++}`);
        return workspace.snapshot();
      };
    }),
    await compare("files in which to find the changed tests", 2000, async (count) => {
      const { directory } = repository(count);
      const place = { directory, workspace: new Workspace(directory, newRepository().directory) };
      const start = await place.workspace.snapshot();
      repository(count).write("src/0/0.test.js", "");
      return async () => splitChanges(await compareWithStart(place, start), "npm test", { tests: [], junit: [] });
    }),
    await compare("a watched folder's files", 2000, async (count) => () => scan(repository(count).directory)),
  ];
}
