import { execFileSync } from "node:child_process";
import { join } from "node:path";
import type { Folder } from "../../plugin/test/e2e/harness/folder.ts";
import { done } from "../../plugin/test/support/replies.ts";
import { atMost, type Figure, median, ms, timed, times } from "./measure.ts";
import { openWithInstantHost } from "./runtime.ts";

const RUNS = 31;

/** `auto-loop status` against a `node` that does nothing, in turns, with a loop that runs and then has completed. */
export async function measureCommand(folder: Folder, plugin: string): Promise<Figure[]> {
  const { PATH, XDG_STATE_HOME } = process.env;
  const env = { PATH, XDG_STATE_HOME, HOME: join(folder.directory, "..") };
  const node = (...args: string[]) => timed(() => execFileSync(process.execPath, args, { cwd: folder.directory, env }));
  const status = () => node(join(plugin, "plugin", "src", "cli", "bin.cjs"), "status");
  async function compare(name: string): Promise<Figure> {
    const [bare, ours]: number[][] = [[], []];
    for (let run = 0; run < RUNS; run++) {
      bare.push(await node("-e", "0"));
      ours.push(await status());
    }
    return atMost(name, median(ours) / median(bare), 3, times, `${ms(median(ours))} against ${ms(median(bare))}`);
  }

  const { runtime, nextSent } = openWithInstantHost(folder);
  const sent = nextSent();
  await runtime.command("auto-loop", "--verify 'test -f made' Make it", { sessionId: "bench" });
  const { promptId } = await sent;
  runtime.report("bench", { type: "answering", promptId });
  runtime.report("bench", { type: "usage", usage: { tokens: 12_345, cost: 0.12 } });
  const first = { name: "status: the first run after an install", value: ms(await status()) };
  const running = await compare("status: of a running loop");
  await runtime.beforeTool("bench", { callId: "call", mayWrite: true });
  folder.write("made", "");
  runtime.report("bench", { type: "turn-ended", outcome: "finished", exchanges: [{ promptId, replies: [done()] }] });
  await runtime.finished("bench");
  runtime.dispose();
  return [running, await compare("status: of a completed loop, whose files it compares"), first];
}
