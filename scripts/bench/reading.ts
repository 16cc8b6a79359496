import { monitorEventLoopDelay } from "node:perf_hooks";
import { setTimeout } from "node:timers/promises";
import { PlanFile, tick } from "../../plugin/src/proofs/plan/file.ts";
import { MAX_REPLY_BYTES } from "../../plugin/src/protocol/reply.ts";
import { readTurn } from "../../plugin/src/reading/index.ts";
import type { Folder } from "../../plugin/test/e2e/harness/folder.ts";
import { atMost, type Figure, median, ms, reply, timed } from "./measure.ts";

const LONGEST_HOLD_MS = 200;
const COSTLY = ["\n", "-\n", "- [ ] a\n", "#\n", "**é**\n", "status:\n", "<!--\n", "- ", "> ", "[", "`a``"];

/** How long the work takes, and the longest that this thread does nothing else. */
async function watched(work: () => Promise<unknown>): Promise<{ time: number; hold: number }> {
  const delays = monitorEventLoopDelay({ resolution: 1 });
  delays.enable();
  await setTimeout(5);
  const time = await timed(work);
  await setTimeout(5);
  delays.disable();
  return { time, hold: delays.max / 1e6 };
}

async function measurePlan(folder: Folder, count: number): Promise<Figure[]> {
  const task = (_: unknown, index: number): string =>
    `- [ ] Port the page number ${index}\n  ${"It has a form, and a table of the orders. ".repeat(3)}\n`;
  const text = Array.from({ length: count }, task).join("");
  folder.write("PLAN.md", text);
  const file = new PlanFile(folder.directory, "PLAN.md");
  const opening = await watched(() => file.open());
  const ticking = await watched(() => file.change((source) => tick(source, "Port the page number 0")));
  const name = `a plan of ${Math.round(text.length / 1024)} KB holds the thread`;
  const detail = `it opens in ${ms(opening.time)}, and a tick takes ${ms(ticking.time)}`;
  return [atMost(name, Math.max(opening.hold, ticking.hold), LONGEST_HOLD_MS, ms, detail)];
}

export async function measureReading(folder: Folder): Promise<Figure[]> {
  const first = await watched(() => readTurn([reply(0)]));
  const usual: number[] = [];
  for (let turn = 1; turn <= 31; turn++) usual.push(await timed(() => readTurn([reply(turn)])));
  const costly: { time: number; hold: number }[] = [];
  for (const piece of COSTLY)
    for (const bytes of [8000, MAX_REPLY_BYTES - 100])
      costly.push(
        await watched(() => readTurn([piece.repeat(bytes / Buffer.byteLength(piece)) + reply(0).slice(-60)])),
      );
  const [hold, time] = (["hold", "time"] as const).map((key) => Math.max(...costly.map((each) => each[key])));
  return [
    atMost("a reply of 2 KB is read", median(usual), 15, ms),
    atMost("the first, which loads remark, holds the thread", first.hold, LONGEST_HOLD_MS, ms, `of ${ms(first.time)}`),
    atMost("the worst reply holds the thread", hold, LONGEST_HOLD_MS, ms, `and is given up after ${ms(time)}`),
    ...(await measurePlan(folder, 200)),
    ...(await measurePlan(folder, 25_000)),
  ];
}
