import { Folder } from "../../plugin/test/e2e/harness/folder.ts";
import { done } from "../../plugin/test/support/replies.ts";
import { heapInUse } from "../bench/measure.ts";
import { openWithInstantHost } from "../bench/runtime.ts";

const LOOPS = 100;
const TURNS = 10;

/**
 * How many bytes the plugin's heap grows in each turn, once warm. A real host's heap would drown that out, and is
 * reset by each kill, so this runs the runtime alone.
 */
export async function growthPerTurn(directory: string): Promise<number> {
  const { runtime, nextSent } = openWithInstantHost(new Folder(directory));
  const runLoops = async (): Promise<number> => {
    for (let loop = 0; loop < LOOPS; loop++) {
      let sent = nextSent();
      await runtime.command("auto-loop", `--ralph --max ${TURNS} Work`, { sessionId: "soak" });
      for (let turn = 0; turn < TURNS; turn++) {
        const { promptId } = await sent;
        sent = nextSent();
        const replies = [`${"Some words. ".repeat(1000)}\n\n${done(`Step ${turn}`)}`];
        runtime.report("soak", { type: "answering", promptId });
        runtime.report("soak", { type: "turn-ended", outcome: "finished", exchanges: [{ promptId, replies }] });
      }
      await runtime.finished("soak");
    }
    return heapInUse();
  };
  const [warm, later] = [await runLoops(), await runLoops()];
  runtime.dispose();
  return Math.round((later - warm) / (LOOPS * TURNS));
}
