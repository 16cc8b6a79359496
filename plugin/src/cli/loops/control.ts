import { setTimeout as delay } from "node:timers/promises";
import { describeOutcome, listLine } from "../../loop/notices.ts";
import { isActive, isPaused, type Loop } from "../../loop/state.ts";
import type { Host } from "../../runtime/host.ts";
import { Project } from "../../runtime/project.ts";
import { SECOND } from "../../syntax/quantities.ts";
import { Refusal } from "../../syntax/refusal.ts";
import type { Layout } from "../../system/paths.ts";
import { plainText } from "../../system/terminal.ts";
import { print } from "../print.ts";
import { asItStands, type Found, findLoops, pick } from "./find.ts";

type Order = "cancel" | "pause";

const PATIENCE_MS = 15 * SECOND;

/** Enough of a host to stop a loop that no process runs. */
function hostWithoutConversations(layout: Layout): Host {
  const absent = (): Promise<never> => Promise.reject(new Error("there is no conversation here"));
  const nothing = async (): Promise<undefined> => undefined;
  return {
    ...{ ...layout, options: undefined, bareLoopStarts: false },
    ...{ send: absent, freshContext: absent, review: absent, findCommand: absent, openTodos: absent },
    ...{ inPlanMode: absent, modelHasPrice: absent, rivalLoop: absent, interrupt: nothing, notify: nothing },
    log: (message) => process.stderr.write(`${plainText(message)}\n`),
  };
}

/** Resolves to the loop once it has stopped. */
async function give({ loop, layout, store }: Found, order: Order): Promise<Loop> {
  const read = (): Loop => store.records.load(loop.id)?.loop ?? loop;
  if (!isActive(read()) && !(order === "cancel" && isPaused(read()))) return read();
  // Not a whole runtime, which would also take over the project's other loops.
  const project = new Project(hostWithoutConversations(layout));
  if (project.order(loop.id, order)) project.open(loop.id)?.keeper.note({ untold: undefined });
  await project.tasks.quiet();
  project.close();
  project.store.owners.release();

  const giveUpAt = Date.now() + PATIENCE_MS;
  while (isActive(asItStands(store, read()))) {
    if (Date.now() > giveUpAt)
      throw new Error(`The process that runs loop ${loop.id} does not respond. It will obey when it next looks.`);
    await delay(100);
  }
  return asItStands(store, read());
}

function select(all: Found[], target: string | undefined, order: Order): Found[] {
  if (target && target !== "all") return [pick(all, target)];
  const active = all.filter(({ loop }) => isActive(loop));
  // A schedule whose process is gone would wake with its conversation, so it has to be paused for real.
  const dormant = all.filter(
    ({ loop, store }) => !isActive(loop) && isActive(store.records.load(loop.id)?.loop ?? loop),
  );
  const waiting = order === "cancel" ? all.filter(({ loop }) => isPaused(loop)) : dormant;
  if (target) return [...active, ...waiting];
  const meant = active.length > 0 ? active : waiting;
  if (meant.length <= 1) return meant;
  const lines = meant.map(({ loop }) => listLine(loop, Date.now()));
  throw new Refusal(['Which loop? Give its id, or "all".', ...lines].join("\n"));
}

export async function control(order: Order, target?: string): Promise<void> {
  const chosen = select(findLoops(process.cwd()), target, order);
  if (chosen.length === 0) print("No loop is running in this project.");
  await Promise.all(
    chosen.map(async (found) => print(`${describeOutcome(await give(found, order))} (id ${found.loop.id})`)),
  );
}
