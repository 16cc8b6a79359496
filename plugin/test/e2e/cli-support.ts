import { spawn } from "node:child_process";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { CHECKOUT, type Host } from "./harness/index.ts";
import { OFFLINE, PROGRAMS } from "./harness/installs.ts";

export { descendantsOf, killAll, stillAlive } from "./harness/processes.ts";

const BIN = join(CHECKOUT, "plugin/src/cli/bin.cjs");

export const binaryOf = (host: Host) => PROGRAMS[host.name]()[0];

/** Starts a program in the host's throwaway home. Awaiting `ended` gives its exit code and output. */
export function start(host: Host, cwd: string, [program, ...args]: string[], { input = "", env = {} } = {}) {
  const child = spawn(program, args, { cwd, env: { ...host.env, ...OFFLINE, PWD: cwd, ...env } });
  onTestFinished(() => void child.kill("SIGKILL"));
  child.stdin.end(input);
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) {
    child[name].setEncoding("utf8").on("data", (text) => {
      output[name] += text;
    });
  }
  const ended = new Promise<typeof output & { code: number }>((resolve) =>
    child.once("close", (code) => resolve({ code, ...output })),
  );
  return { child, ended };
}

export const autoLoop = (host: Host, cwd: string, args: string[], options?) =>
  start(host, cwd, [process.execPath, BIN, ...args], options);

export const jsonLines = (text: string) =>
  text
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

/** Another way to a server on loopback, which can be cut while the server lives on. */
export async function relayTo(url: string) {
  const sockets = [];
  const relay = createServer((near) => {
    const far = connect(Number(new URL(url).port), "127.0.0.1");
    sockets.push(...[near, far].map((socket) => socket.on("error", () => {})));
    near.pipe(far).pipe(near);
  });
  function cut() {
    relay.close();
    for (const socket of sockets) socket.destroy();
  }
  onTestFinished(cut);
  await once(relay.listen(0, "127.0.0.1"), "listening");
  return { url: `http://127.0.0.1:${relay.address().port}`, cut };
}
