import { parentPort } from "node:worker_threads";
import { messageOf, Refusal } from "../basics/refusal.ts";
import { JOBS } from "./jobs.ts";
import type { Answer, Request } from "./thread.ts";

function answer({ job, input }: Request): Answer {
  try {
    return { result: Reflect.apply(JOBS[job], undefined, input) };
  } catch (error) {
    return error instanceof Refusal ? { refusal: error.message } : { failure: messageOf(error) };
  }
}

parentPort?.on("message", (request: Request) => parentPort?.postMessage(answer(request)));
parentPort?.postMessage({} satisfies Answer);
