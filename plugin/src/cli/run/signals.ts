import { EXIT_CODES } from "../../engine/status.ts";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** Wrappers such as npx pass on a Ctrl+C that this process has had already. */
const ECHO_MS = 1000;

/** The first signal aborts what `work` is given. A second exits at once, which ends a private server too. */
export async function interruptibly<T>(work: (stopping: AbortController) => Promise<T>): Promise<T> {
  const stopping = new AbortController();
  let firstAt: number | undefined;
  const onSignal = (): void => {
    firstAt ??= Date.now();
    if (Date.now() - firstAt > ECHO_MS) process.exit(EXIT_CODES.paused);
    stopping.abort();
  };
  for (const name of SIGNALS) process.on(name, onSignal);
  try {
    return await work(stopping);
  } finally {
    for (const name of SIGNALS) process.off(name, onSignal);
  }
}
