import { once } from "node:events";
import { join } from "node:path";
import { Worker } from "node:worker_threads";
import { formatDuration, MINUTE } from "../basics/quantities.ts";
import { PACKAGE_ROOT } from "../system/package.ts";
import type { JOBS } from "./jobs.ts";

export interface Request {
  job: keyof typeof JOBS;
  input: unknown[];
}

export interface Answer {
  result?: unknown;
  refusal?: string;
  failure?: string;
}

export const THREAD_ENTRY = "plugin/src/reading/start.js";
/** How long an idle thread lives. It keeps what it has parsed, which speeds up the next reading of a long plan. */
const IDLE_MS = 10 * MINUTE;

let worker: Worker | undefined;
let idling: NodeJS.Timeout | undefined;
let queue: Promise<unknown> = Promise.resolve();

function end(): void {
  void worker?.terminate();
  worker = undefined;
}

async function ask(request: Request, limitMs: number): Promise<Answer> {
  if (!worker) {
    // The host's Node flags are not passed on, as a thread may reject them.
    worker = new Worker(join(PACKAGE_ROOT, THREAD_ENTRY), { execArgv: [] });
    await once(worker, "message");
  }
  worker.ref();
  worker.postMessage(request);
  const [answer] = await once(worker, "message", { signal: AbortSignal.timeout(limitMs) });
  worker.unref();
  return answer;
}

/** Does the jobs one after another on a second thread. The limit counts from a job's own start. */
export function inThread(request: Request, limitMs: number): Promise<Answer> {
  const answered = queue.then(async () => {
    clearTimeout(idling);
    try {
      return await ask(request, limitMs);
    } catch (error) {
      end();
      if ((error as Error).name !== "AbortError") throw error;
      return { failure: `it takes over ${formatDuration(limitMs)}` };
    } finally {
      idling = setTimeout(end, IDLE_MS).unref();
    }
  });
  queue = answered.catch(() => {});
  return answered;
}
