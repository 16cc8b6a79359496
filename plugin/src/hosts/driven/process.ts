import type { Readable, Writable } from "node:stream";
import { SECOND } from "../../basics/quantities.ts";
import { startProcessTree } from "../../system/process-tree.ts";
import { quoteForShell } from "../../system/shell.ts";
import { plainText } from "../../system/terminal.ts";

export interface AgentProcess {
  stdin: Writable;
  stdout: Readable;
  /** Resolves to its exit code. */
  exited: Promise<number | null>;
  /** The end of what it wrote on standard error. */
  said(): string;
  /** A sentence, once it has exited without being closed. */
  loss(): string | undefined;
  signal(name: NodeJS.Signals): void;
  /** Closes its input, and soon after ends it with all that it started. Never rejects. */
  close(): Promise<void>;
}

const KEPT_CHARACTERS = 4000;
/** An agent saves its conversation when its input closes. */
const GRACE_MS = 3 * SECOND;

/** The agent ends with this process, however that ends, and Ctrl+C does not reach it. `name` is for messages. */
export function startAgentProcess(
  name: string,
  command: string,
  args: string[],
  cwd: string,
  env: NodeJS.ProcessEnv = {},
): AgentProcess {
  const tree = startProcessTree(
    `${command} ${args.map(quoteForShell).join(" ")}`,
    cwd,
    { ...process.env, ...env },
    true,
  );
  const { shell } = tree;
  const [stdin, stdout] = [shell.stdin as Writable, shell.stdout as Readable];
  let [said, ending, isClosed] = ["", "", false];
  stdin.on("error", () => {});
  shell.stderr?.setEncoding("utf8").on("data", (text) => {
    said = (said + plainText(text)).slice(-KEPT_CHARACTERS);
  });
  const exited = new Promise<number | null>((resolve) => {
    shell.once("exit", () => tree.end());
    shell.once("error", () => resolve(null));
    shell.once("close", (code, signal) => {
      ending = signal ?? `exit code ${code}`;
      resolve(code);
    });
  });
  return {
    ...{ stdin, stdout, exited },
    said: () => said.trim(),
    loss: () =>
      ending && !isClosed ? `${name} ended (${ending}).${said.trim() && ` It said:\n${said.trim()}`}` : undefined,
    signal: (signal) => void shell.kill(signal),
    async close() {
      isClosed = true;
      stdin.end();
      for (const force of [tree.end, tree.kill]) {
        const timer = setTimeout(force, force === tree.end ? GRACE_MS : 2 * GRACE_MS);
        void exited.then(() => clearTimeout(timer));
      }
      await exited;
    },
  };
}

/** Rejects once the agent is lost. After our own closing it stays pending, as nobody is left to tell. */
export async function whenLost(agent: AgentProcess): Promise<never> {
  await agent.exited;
  const loss = agent.loss();
  return loss ? Promise.reject(new Error(loss)) : new Promise(() => {});
}
