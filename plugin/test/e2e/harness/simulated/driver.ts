import { fork } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import type { Connection, Driver, HostEvent, Launch } from "../driver.ts";
import { opencode2 } from "../opencode2.ts";

const METHODS = ["create", "say", "command", "isBusy", "abort", "compact", "undo", "remove", "decide", "answer"];

interface Answer {
  id: string;
  result?: unknown;
  error?: Error;
  event?: HostEvent;
}

/** A small agent with every capability, which calls the plugin's runtime directly. It lays out files as OpenCode does. */
export const simulated: Driver = {
  ...opencode2,
  name: "simulated",
  capabilities: [...opencode2.capabilities, "todo list"],
  homeFiles: () => ({}),
  launch,
};

/** It has a process to itself, so that a kill is a real one and two hosts can contend for a loop. */
async function launch({ home, env, waiter, onLog, onEvent }: Launch): Promise<Connection> {
  const options = { cwd: home, env, silent: true, serialization: "advanced" } as const;
  const child = fork(new URL("start.js", import.meta.url), { ...options, execArgv: [] });
  for (const output of [child.stdout, child.stderr]) output?.setEncoding("utf8").on("data", onLog);

  let ending = false;
  const exited = once(child, "exit");
  void exited.then(([code]) => ending || waiter.fail(new Error(`The host exited (${code})`)));
  async function end(stop: () => unknown): Promise<void> {
    ending = true;
    stop();
    await exited;
  }

  const answers = new Map<string, Answer>();
  child.on("message", (answer: Answer) => {
    if (answer.event) onEvent(answer.event, answer.event);
    else answers.set(answer.id, answer);
    waiter.changed();
  });
  async function call(method: string, args: unknown[]): Promise<unknown> {
    const id = randomUUID();
    // A conversation stands for its address.
    const plain = args.map((arg) => (arg?.directory ? { id: arg.id, directory: arg.directory } : arg));
    child.send({ id, method, args: plain });
    const { result, error } = await waiter.until(`the host to take ${method}`, () => answers.get(id));
    if (error) throw error;
    return result;
  }

  await waiter.until("the host to start", () => answers.has("ready"));
  return {
    ...Object.fromEntries(METHODS.map((method) => [method, (...args: unknown[]) => call(method, args)])),
    pid: child.pid,
    close: () => end(() => child.connected && child.disconnect()),
    kill: () => end(() => child.kill("SIGKILL")),
  } as Connection;
}
