import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { onLines } from "../../../src/system/json-lines.ts";
import type { Launch } from "./driver.ts";
import { PROGRAMS } from "./installs.ts";

export const OFFLINE = { PI_OFFLINE: "1", PI_SKIP_VERSION_CHECK: "1", PI_TELEMETRY: "0" };
const GRACE_MS = 5000;

export interface PiRecord {
  type: string;
  id: string;
  success?: boolean;
  error?: string;
  data?: unknown;
  method?: string;
  message?: string;
  notifyType?: string;
  widgetLines?: string[];
}

/** Pi is started for each conversation, and compiling it is most of a start. */
export const piEnv = (env: Launch["env"]) => ({ ...OFFLINE, NODE_COMPILE_CACHE: `${env.TMPDIR}/compiled` });

export function spawnPi(args: string[], cwd: string, env: Launch["env"]): ChildProcessWithoutNullStreams {
  const [node, cli] = PROGRAMS.pi();
  const child = spawn(node, [cli, ...args], { cwd, env: { ...env, ...piEnv(env) } });
  const killNow = (): boolean => child.kill("SIGKILL");
  process.once("exit", killNow);
  return child.once("close", () => process.off("exit", killNow));
}

/** `pi --mode rpc`: one conversation, and a line of JSON for each call, answer and event. */
export class PiProcess {
  readonly #child: ChildProcessWithoutNullStreams;
  readonly #launch: Launch;
  readonly #answers = new Map<string, PiRecord>();
  readonly #exited: Promise<unknown>;
  #ending = false;

  constructor(child: ChildProcessWithoutNullStreams, launch: Launch, onRecord: (record: PiRecord) => void) {
    const { waiter, onLog } = launch;
    this.#child = child;
    this.#launch = launch;
    this.#exited = new Promise((resolve) => child.once("exit", resolve).once("error", resolve));
    void this.#exited.then((cause) => this.#ending || waiter.fail(new Error(`The host exited (${cause})`)));
    child.stdin.on("error", () => {});
    child.stderr.setEncoding("utf8").on("data", onLog);
    onLines(child.stdout, (line) => {
      const record: PiRecord = JSON.parse(line);
      if (record.type === "response") this.#answers.set(record.id, record);
      else if (record.type === "extension_error") waiter.fail(new Error(JSON.stringify(record)));
      else onRecord(record);
      waiter.changed();
    });
  }

  write(record: object): void {
    this.#child.stdin.write(`${JSON.stringify(record)}\n`);
  }

  async call<T = void>(type: string, fields: object = {}): Promise<T> {
    const id = randomUUID();
    this.write({ id, type, ...fields });
    const { success, error, data } = await this.#launch.waiter.until(`Pi to answer ${type}`, () =>
      this.#answers.get(id),
    );
    if (!success) throw new Error(`${type} failed: ${error}`);
    return data as T;
  }

  async end(signal: NodeJS.Signals): Promise<void> {
    this.#ending = true;
    this.#child.kill(signal);
    const overdue = setTimeout(() => this.#child.kill("SIGKILL"), GRACE_MS);
    await this.#exited;
    clearTimeout(overdue);
  }
}
