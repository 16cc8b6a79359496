// Reads Markdown without holding up the host. Its cost depends on its shape as much as on its length, so a short text
// gets a moment on this thread, and whatever needs more goes to another.

import { createContext, runInContext } from "node:vm";
import { load } from "../basics/loading.ts";
import { KB, MINUTE, SECOND } from "../basics/quantities.ts";
import { Refusal } from "../basics/refusal.ts";
import { type TurnReading, UNREAD } from "../protocol/reply.ts";
import type { Review } from "../protocol/review.ts";
import type { JOBS } from "./jobs.ts";
import { type Answer, inThread, type Request } from "./thread.ts";

type Jobs = typeof JOBS;

const SHORT = 32 * KB;
const MOMENT_MS = 100;
const REPLY_MS = 5 * SECOND;
const FILE_MS = 2 * MINUTE;

let context: { work?: () => unknown } | undefined;

function lengthOf(value: unknown): number {
  if (typeof value === "string") return value.length;
  return Object.values(value ?? {}).reduce((sum: number, each) => sum + lengthOf(each), 0);
}

async function run(request: Request, limitMs: number): Promise<Answer> {
  if (lengthOf(request.input) > SHORT) return inThread(request, limitMs);
  const { JOBS } = await load(() => import("./jobs.ts"));
  context ??= createContext({});
  context.work = () => Reflect.apply(JOBS[request.job], undefined, request.input);
  try {
    return { result: runInContext("work()", context, { timeout: MOMENT_MS }) };
  } catch (error) {
    return error instanceof Refusal ? { refusal: error.message } : inThread(request, limitMs);
  }
}

/** Replies that can't be read in time count as oversized. */
export async function readTurn(replies: string[], promise?: string): Promise<TurnReading> {
  const { result = UNREAD } = await run({ job: "readReplies", input: [replies, promise] }, REPLY_MS);
  return result as TurnReading;
}

export async function readReview(reply: string): Promise<Review> {
  const { result = { verdict: "unusable", missing: [] } } = await run({ job: "readReview", input: [reply] }, REPLY_MS);
  return result as Review;
}

/** For a plan or a list. `name` is what a refusal calls it. */
export async function readFile<Job extends keyof Jobs>(
  name: string,
  job: Job,
  ...input: Parameters<Jobs[Job]>
): Promise<ReturnType<Jobs[Job]>> {
  const { result, refusal, failure } = await run({ job, input }, FILE_MS);
  if (refusal ?? failure) throw new Refusal(refusal ?? `${name} can't be read: ${failure}.`);
  return result as ReturnType<Jobs[Job]>;
}
