import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Runtime } from "../../plugin/src/runtime/api.ts";
import type { Host, OutgoingPrompt } from "../../plugin/src/runtime/host.ts";
import { openRuntime } from "../../plugin/src/runtime/index.ts";
import type { Folder } from "../../plugin/test/e2e/harness/folder.ts";
import { atMost, type Figure, median, ms, reply, timed, times } from "./measure.ts";

const CPU_WINDOW_MS = 10_000;
const CPU_WINDOWS = 7;

/** The real runtime and real files behind a host that takes no time, so that only the plugin's own time shows. */
export function openWithInstantHost(folder: Folder): { runtime: Runtime; nextSent(): Promise<OutgoingPrompt> } {
  let deliver = (_: OutgoingPrompt): void => {};
  const host: Host = {
    directory: folder.directory,
    projectFolder: ".opencode",
    userFolder: join(folder.directory, "user"),
    send: async (_, prompt) => deliver(prompt),
    notify: async () => {},
    interrupt: async () => {},
    log: console.error,
  };
  const nextSent = (): Promise<OutgoingPrompt> =>
    new Promise((resolve) => {
      deliver = resolve;
    });
  return { runtime: openRuntime(host), nextSent };
}

async function timeIterations(folder: Folder, count: number): Promise<number[]> {
  const { runtime, nextSent } = openWithInstantHost(folder);
  let sent = nextSent();
  await runtime.command("auto-loop", "--max 1000 Port the pages", { sessionId: "bench" });
  const spent: number[] = [];
  for (let turn = 1; turn <= count; turn++) {
    const { promptId } = await sent;
    // The checkpoint is saved while the model thinks. A tool call starts it at once, and a restore waits for it.
    await runtime.beforeTool("bench", { callId: "call", mayWrite: true });
    await runtime.command("loop-restore", "none", { sessionId: "bench" });
    sent = nextSent();
    const wholeTurn = async (): Promise<void> => {
      runtime.report("bench", { type: "answering", promptId });
      runtime.mayCallModel("bench");
      await runtime.beforeTool("bench", { callId: "call", mayWrite: true });
      runtime.report("bench", { type: "tool-ended", callId: "call", name: "write", input: turn, ok: true, edited: [] });
      runtime.report("bench", { type: "usage", usage: { tokens: 100, cost: 0.01 } });
      runtime.report("bench", {
        type: "turn-ended",
        outcome: "finished",
        exchanges: [{ promptId, replies: [reply(turn)] }],
      });
      await sent;
    };
    spent.push(await timed(wholeTurn));
  }
  runtime.dispose();
  await runtime.finished("bench");
  return spent;
}

async function cpuPercent(): Promise<number> {
  const before = process.cpuUsage();
  await sleep(CPU_WINDOW_MS);
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 10 / CPU_WINDOW_MS;
}

export async function measureRuntime(newRepository: () => Folder): Promise<Figure[]> {
  // Otherwise iteration 10 would be timed on cold code, which would flatter the ratio.
  await timeIterations(newRepository(), 100);
  const spent = await timeIterations(newRepository(), 505);
  const [early, late] = [median(spent.slice(4, 15)), median(spent.slice(494, 505))];

  const { runtime } = openWithInstantHost(newRepository());
  const timers = (): number => process.getActiveResourcesInfo().filter((resource) => resource === "Timeout").length;
  const timersBefore = timers();
  const hour = (new Date().getHours() + 12) % 24;
  for (let index = 0; index < 50; index++)
    await runtime.command("loop", `--at ${hour}:00 Digest ${index}`, { sessionId: "bench" });
  // One or two of the windows hold the collection of what the iterations above have left in the heap.
  const shares: number[] = [];
  while (shares.length < CPU_WINDOWS) shares.push(await cpuPercent());
  await runtime.command("loop-stop", "all", { sessionId: "bench" });
  await runtime.finished("bench");
  const timersLeft = timers() - timersBefore;
  runtime.dispose();

  return [
    atMost(
      "own time at iteration 500, against iteration 10",
      late / early,
      1.2,
      times,
      `${ms(late)} against ${ms(early)}`,
    ),
    atMost("CPU with 50 waiting schedules", median(shares), 1, (share) => `${share.toFixed(2)}%`),
    atMost("timers with no loop", timersLeft, 0, String),
  ];
}
