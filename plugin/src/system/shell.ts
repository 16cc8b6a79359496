import { LONGEST_TIMER_MS, MB } from "../basics/quantities.ts";
import { type ProcessTree, startProcessTree } from "./process-tree.ts";
import { withoutMiddle } from "./utf8.ts";

export interface ShellOptions {
  cwd: string;
  timeoutMs: number;
  signal?: AbortSignal;
  /** Added to our own environment. */
  env?: NodeJS.ProcessEnv;
  /** Longer output loses its middle. 1 MiB by default. */
  maxBytes?: number;
}

export interface ShellResult {
  outcome: "exited" | "timeout" | "cancelled";
  /** Null when the command was stopped, died of a signal or could not start. */
  exitCode: number | null;
  /** The shell found no such command. */
  notFound: boolean;
  /** Standard output and standard error together. */
  output: string;
  truncated: boolean;
  durationMs: number;
}

type Ending = Pick<ShellResult, "outcome" | "exitCode">;

const DEFAULT_MAX_BYTES = MB;
const GAP = "\n[… output cut …]\n";
/** How long a daemon that has left the process tree may hold the output open. */
const CLOSE_GRACE_MS = 2000;

export function quoteForShell(word: string): string {
  return `'${word.replaceAll("'", "'\\''")}'`;
}

/** Runs `command` in bash with empty input, and ends whatever it started. Never rejects. */
export async function runShell(command: string, options: ShellOptions): Promise<ShellResult> {
  const { cwd, env, signal, maxBytes = DEFAULT_MAX_BYTES } = options;
  const startedAt = performance.now();
  let kept = "";
  let ending: Ending = { outcome: "cancelled", exitCode: null };

  function collect(text: string): void {
    kept += text;
    // What stays is longer than maxBytes, so the seam falls in the middle that is cut at the end.
    if (kept.length > 4 * maxBytes) kept = kept.slice(0, maxBytes + 1) + kept.slice(kept.length - maxBytes);
  }

  try {
    if (!signal?.aborted) {
      ending = await supervise(startProcessTree(command, cwd, { ...process.env, ...env }), options, collect);
    }
  } catch (error) {
    ending = { outcome: "exited", exitCode: null };
    collect(`Could not start a shell in ${cwd}: ${(error as Error).message}`);
  }
  return {
    ...ending,
    notFound: ending.exitCode === 127,
    output: withoutMiddle(kept, maxBytes, GAP),
    truncated: Buffer.byteLength(kept) > maxBytes,
    durationMs: Math.round(performance.now() - startedAt),
  };
}

function supervise(tree: ProcessTree, options: ShellOptions, collect: (text: string) => void): Promise<Ending> {
  const { shell } = tree;
  return new Promise((resolve, reject) => {
    let ending: Ending | undefined;
    let timer = setTimeout(() => end("timeout"), Math.min(options.timeoutMs, LONGEST_TIMER_MS));
    const cancel = (): void => end("cancelled");

    function end(outcome: Ending["outcome"], exitCode: number | null = null): void {
      if (ending) return;
      ending = { outcome, exitCode };
      tree.end();
      clearTimeout(timer);
      timer = setTimeout(() => {
        tree.kill();
        // One more turn of the event loop reads what is still in the pipe.
        setImmediate(finish);
      }, CLOSE_GRACE_MS);
    }

    function finish(): void {
      clearTimeout(timer);
      options.signal?.removeEventListener("abort", cancel);
      for (const stream of [shell.stdin, shell.stdout, shell.stderr]) stream?.destroy();
      if (ending) resolve(ending);
    }

    shell.on("error", (error) => {
      finish();
      reject(error);
    });
    shell.on("exit", (exitCode) => end("exited", exitCode));
    shell.on("close", finish);
    options.signal?.addEventListener("abort", cancel);
    for (const stream of [shell.stdout, shell.stderr]) stream?.setEncoding("utf8").on("data", collect);
  });
}
