import { setTimeout as delay } from "node:timers/promises";
import { isActive } from "../../engine/loop.ts";
import { exitCodeOf } from "../../engine/status.ts";
import { describeProgress } from "../../messages/describe.ts";
import { Output } from "../run/output.ts";
import { describeStatus, factsOf } from "./describe.ts";
import { asItStands, type Found } from "./find.ts";

const FOLLOW_POLL_MS = 500;

/** Shows a loop's events until it stops, and exits as its run would. Ctrl+C ends the watching, and not the loop. */
export async function follow(found: Found, json: boolean): Promise<void> {
  const { store } = found;
  const output = new Output(process.stdout, json);
  let { loop } = found;
  let told = 0;
  const showNews = (): void => {
    const entries = store.records.journal(loop.id).slice(told);
    told += entries.length;
    for (const entry of entries) output.event({ ...entry, loop: loop.id });
  };
  for (showNews(); isActive(loop); showNews()) {
    output.progress(loop.id, `${loop.reason ?? loop.status} · ${describeProgress(loop, Date.now())}`);
    await delay(FOLLOW_POLL_MS);
    loop = asItStands(store, store.records.load(loop.id)?.loop ?? loop);
  }
  output.progress(loop.id);
  process.exitCode = exitCodeOf(loop);
  output.show(
    { type: "result", ...factsOf(loop), exitCode: process.exitCode },
    `\n${describeStatus({ ...found, loop }, false)}`,
  );
}
