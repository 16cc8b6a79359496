import { rmSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { readJournal } from "../../plugin/src/store/journal.ts";
import { listFiles } from "../../plugin/src/system/files.ts";
import { Workspace } from "../../plugin/src/workspace/workspace.ts";
import type { Folder } from "../../plugin/test/e2e/harness/folder.ts";
import type { Conversation, Host, HostKind, Project } from "../../plugin/test/e2e/harness/index.ts";
import { atMost, type Figure, median, ms, timed, times } from "./measure.ts";
import { fill } from "./scale.ts";

const FILES = 50_000;
const RUNS = 7;

/** In milliseconds. `floor` is the same edit after a plain message, with no loop. */
type Waits = Record<"loop" | "floor" | "status", number>;

let edits = 0;

/** From what the user types to the time of the file that the agent writes in its first reply. */
async function untilEdit(
  project: Project,
  type: (chat: Conversation) => Promise<void>,
): Promise<{ chat: Conversation; wait: number }> {
  const path = `edit-${edits++}.txt`;
  const chat = await project.conversation([{ write: { path, content: "x" } }, "I wrote it."]);
  const typedAt = Date.now();
  await type(chat);
  await chat.request(2);
  await chat.idle();
  return { chat, wait: statSync(project.path(path)).mtimeMs - typedAt };
}

/** Waits for each loop's last checkpoint, which enters its journal once the borrowed objects have been copied. */
async function removeCheckpoints({ state }: Host): Promise<void> {
  const files = await listFiles(state.directory, new Set(["checkpoints.git"]));
  const loops = files.filter((path) => basename(path) === "journal.jsonl").map((path) => dirname(path));
  const isSaved = (loop: string): boolean =>
    readJournal(loop).some((entry) => entry.type === "checkpoint" && entry.iteration === 1);
  while (!loops.every(isSaved)) await setTimeout(200);
  for (const loop of loops) rmSync(join(loop, "../../checkpoints.git"), { recursive: true, force: true });
}

/** Times the first loop of a project, and then removes its checkpoints, so that the next is a first one too. */
async function firstLoop(host: Host, project: Project): Promise<Waits> {
  const floor = await untilEdit(project, (chat) => chat.say("Work"));
  const status = await timed(() => project.git("status", "--porcelain"));
  const { chat, wait } = await untilEdit(project, (chat) => chat.command("/auto-loop --max 1 --verify true Work"));
  await chat.notice(/max-iterations/);
  await removeCheckpoints(host);
  return { loop: wait, floor: floor.wait, status };
}

/** `cold` is the host's first loop, which also loads the runtime. It is left out of the medians. */
async function medianWaits(host: Host, project: Project): Promise<Waits & { cold: Waits }> {
  await host.restart();
  const cold = await firstLoop(host, project);
  const runs: Waits[] = [];
  for (let run = 0; run < RUNS; run++) runs.push(await firstLoop(host, project));
  const of = (key: keyof Waits): number => median(runs.map((waits) => waits[key]));
  return { loop: of("loop"), floor: of("floor"), status: of("status"), cold };
}

function figureOf(which: string, { loop, floor, status }: Waits, limit?: number): Figure {
  const name = `the command to the first edit, ${which}`;
  const detail = `${ms(loop)} against ${ms(status)}; ${ms(floor)} with no loop`;
  if (limit) return atMost(name, loop / status, limit, times, detail);
  return { name, value: `${times(loop / status)} (${detail})` };
}

/** A plan or a metric loop takes one before and after each tool call that may write. */
async function measureSnapshots(project: Folder, store: string): Promise<Figure[]> {
  const workspace = new Workspace(project.directory, store);
  await workspace.snapshot();
  await workspace.secure();
  const spans = { status: [] as number[], unchanged: [] as number[], edited: [] as number[] };
  for (let run = 0; run < RUNS; run++) {
    spans.unchanged.push(await timed(() => workspace.snapshot()));
    project.write("src/1/1.js", `export default "${run}";\n`);
    spans.edited.push(await timed(() => workspace.snapshot()));
    spans.status.push(await timed(() => project.git("status", "--porcelain")));
  }
  const status = median(spans.status);
  const figure = (name: string, time: number): Figure =>
    atMost(`a later snapshot, ${name}`, time / status, 2, times, `${ms(time)} against ${ms(status)}`);
  return [figure("with nothing changed", median(spans.unchanged)), figure("after an edit", median(spans.edited))];
}

/** How long the agent's edits wait for checkpoints, against a `git status` in the same repository of 50,000 files. */
export async function measureCheckpoints({ start }: HostKind, plugin: string, store: string): Promise<Figure[]> {
  const host = await start({ plugins: [plugin], timeoutMs: 300_000 });
  try {
    // OpenCode's own snapshots, for its /undo, read all the files too, with a loop or without.
    const project = await host.project({ config: { snapshot: false } });
    // Git must not pack in the background while it is timed.
    project.git("config", "gc.auto", "0");
    fill(project, FILES).git("status");
    const unpacked = await medianWaits(host, project);
    project.git("gc", "--quiet");
    const packed = await medianWaits(host, project);

    project.write("opencode.json", JSON.stringify({ ...JSON.parse(project.read("opencode.json")), snapshot: true }));
    return [
      figureOf("packed objects", packed, 6),
      figureOf("unpacked objects", unpacked, 6),
      { name: "the same once, packed, as a host's first loop", value: ms(packed.cold.loop) },
      figureOf("packed, with the host's own snapshots", await medianWaits(host, project)),
      ...(await measureSnapshots(project, store)),
    ];
  } finally {
    await host.stop();
  }
}
