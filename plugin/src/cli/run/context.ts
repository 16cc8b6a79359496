import { EXIT_CODES } from "../../loop/state.ts";
import type { Server, Speaker } from "../server/index.ts";
import type { Output } from "./output.ts";

/** What the loops of one `auto-loop run` share. */
export interface Run {
  /** Started or attached on first use. */
  server(): Promise<Server>;
  speaker: Speaker;
  /** Approve permissions. */
  auto: boolean;
  /** Aborts on Ctrl+C and its like. */
  signal: AbortSignal;
  output: Output;
}

export interface Outcome {
  exitCode: number;
  /** The full report, in Markdown. */
  report: string;
}

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** Wrappers such as npx pass on a Ctrl+C that this process has had already. */
const ECHO_MS = 1000;

/** The first signal aborts the one that `work` is given. A second exits at once, which ends a private server too. */
export async function interruptibly<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const stopping = new AbortController();
  let firstAt: number | undefined;
  const onSignal = (): void => {
    firstAt ??= Date.now();
    if (Date.now() - firstAt > ECHO_MS) process.exit(EXIT_CODES.paused);
    stopping.abort();
  };
  for (const name of SIGNALS) process.on(name, onSignal);
  try {
    return await work(stopping.signal);
  } finally {
    for (const name of SIGNALS) process.off(name, onSignal);
  }
}
