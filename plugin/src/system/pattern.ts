import { Worker } from "node:worker_threads";

const TIME_LIMIT_MS = 1000;

const SEARCH = `
  const { parentPort, workerData: { patterns, texts } } = require("node:worker_threads");
  parentPort.postMessage(patterns.some(({ pattern, flags }) => texts.some((text) => new RegExp(pattern, flags).test(text))));
`;

/** Whether a user's pattern matches one of the texts. It runs in a worker, as some patterns take hours to fail. */
export function search(patterns: { pattern: string; flags: string }[], texts: string[]): Promise<boolean | "too-slow"> {
  if (patterns.length === 0) return Promise.resolve(false);
  const worker = new Worker(SEARCH, { eval: true, workerData: { patterns, texts } });
  let timer: NodeJS.Timeout | undefined;
  return new Promise<boolean | "too-slow">((resolve, reject) => {
    worker.once("online", () => {
      // If it was this thread that stalled, the answer is waiting, and is taken in before an immediate runs.
      timer = setTimeout(() => setImmediate(resolve, "too-slow"), TIME_LIMIT_MS);
    });
    worker.once("message", resolve).once("error", reject);
  }).finally(() => {
    clearTimeout(timer);
    void worker.terminate();
  });
}
