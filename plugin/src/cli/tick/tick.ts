import { formatDuration, SECOND } from "../../basics/quantities.ts";
import { Refusal } from "../../basics/refusal.ts";
import { Locks } from "../../store/locks.ts";
import { jsonLine, print, printError } from "../print.ts";
import { stopHolder } from "../waiting.ts";
import { readRequest, type Ticking, type TickOptions } from "./request.ts";

/** Short waits against the wall clock notice a stop, and a laptop's sleep, which one long timer would not. */
const POLL_MS = 250;
const STOP_WAIT_MS = 10 * SECOND;

const sleep = (ms: number): Promise<void> => new Promise((resolve) => setTimeout(resolve, ms));

function duplicate(name: string): Refusal {
  return new Refusal(`A tick named ${name} is already running. To replace it: auto-loop tick --stop --name ${name}`);
}

/** Calls `wake` after each full interval. Wakes that were missed collapse into one. */
export async function keepTicking(
  { name, intervalMs, durationMs, once }: Ticking,
  names: Pick<Locks, "check">,
  wake: () => void,
): Promise<"stopped" | "woke" | "expired"> {
  const endsAt = Date.now() + durationMs;
  let dueAt = endsAt - durationMs + intervalMs;
  while (dueAt <= endsAt) {
    await sleep(Math.max(0, Math.min(POLL_MS, dueAt - Date.now())));
    const state = names.check(name);
    if (state === "lost") throw duplicate(name);
    if (state === "stopped") return state;
    const lateMs = Date.now() - dueAt;
    if (lateMs < 0) continue;
    const wasMissed = lateMs > intervalMs / 2;
    if (wasMissed && Date.now() > endsAt) break;
    wake();
    if (once) return "woke";
    dueAt += intervalMs + (wasMissed ? lateMs : 0);
  }
  return "expired";
}

async function start(ticking: Ticking, names: Locks): Promise<void> {
  const { name, prompt, durationMs } = ticking;
  if (!names.acquire(name)) throw duplicate(name);
  process.once("exit", () => names.release());
  // Whoever was reading has gone.
  process.stdout.on("error", () => process.exit());
  const line = `AGENT_LOOP_TICK_${name} ${jsonLine({ prompt })}`;
  const ending = await keepTicking(ticking, names, () => process.stdout.write(line));
  if (ending === "expired") printError(`The tick ${name} has reached its limit of ${formatDuration(durationMs)}.`);
}

/** Returns once the tick has gone, so that its name can be used again at once. */
async function stop(name: string, names: Locks): Promise<void> {
  const running = names.held();
  if (!running.includes(name)) {
    const others = running.length > 0 ? ` Running: ${running.join(", ")}.` : "";
    return print(`No tick named ${name} is running in this project.${others}`);
  }
  if (!(await stopHolder(names, name, STOP_WAIT_MS)))
    throw new Error(`The tick ${name} does not answer. If it is suspended, it ends as soon as it runs again.`);
  print(`Stopped ${name}.`);
}

export async function tick(interval: string | undefined, prompt: string, options: TickOptions): Promise<void> {
  const request = readRequest(interval, prompt, options);
  const names = new Locks(process.cwd(), "tick");
  if (request.type === "start") return start(request, names);
  if (request.type === "stop") return stop(request.name, names);
  for (const name of names.held()) print(name);
}
