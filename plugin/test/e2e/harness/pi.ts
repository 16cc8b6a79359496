import type { ChildProcess } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import type { Address, Connection, Driver, HostEvent, Input, Launch, Selection } from "./driver.ts";
import { type Headless, quoted } from "./headless.ts";
import { PROGRAMS } from "./installs.ts";
import { CONTEXT_LIMIT, models } from "./model.ts";
import { splitModel } from "./opencode.ts";
import { PiProcess, type PiRecord, piEnv, spawnPi } from "./pi-process.ts";

/** Points Pi at the scripted model of the project that it is started in. */
export const SCRIPTED = ["-e", fileURLToPath(new URL("pi-extension.ts", import.meta.url)), "--model", models.main];

const SETTINGS = {
  defaultProjectTrust: "always",
  enableAnalytics: false,
  cacheWarming: "off",
  extensions: ["-builtin:mcp", "-builtin:llama.cpp"],
  retry: { baseDelayMs: 1 },
  // Scripted conversations are too short for Pi to find anything to summarise.
  compaction: { keepRecentTokens: 1 },
};

function lacks(what: string): never {
  throw new Error(`Pi has no ${what}`);
}

function projectFiles(baseUrl: string, config: object): Record<string, string> {
  const model = (id: string, input: number, output: number): object => ({
    ...{ id, name: id, input: ["text"], reasoning: id === "other", contextWindow: CONTEXT_LIMIT, maxTokens: 8000 },
    cost: { input, output, cacheRead: 0, cacheWrite: 0 },
    compat: { sendSessionAffinityHeaders: true, supportsDeveloperRole: false },
  });
  const all = [model("main", 10, 100), model("other", 20, 200), model("unpriced", 0, 0)];
  const provider = { baseUrl, api: "openai-completions", models: all };
  return { "scripted.json": JSON.stringify({ provider, ...config }) };
}

export const pi: Driver = {
  name: "pi",
  projectFolder: ".pi",
  userFolder: ".pi",
  capabilities: [],
  dialect: {
    shell: (command) => ({ name: "bash", args: { command } }),
    write: (args) => ({ name: "write", args }),
    read: (path) => ({ name: "read", args: { path } }),
    subagent: () => lacks("subagents"),
    question: (question) => ({ name: "question", args: { question } }),
  },
  homeFiles: (packages) => ({ ".pi/agent/settings.json": JSON.stringify({ ...SETTINGS, packages }) }),
  projectFiles,
  launch,
};

export const headlessPi: Headless = {
  ...{ name: "pi", projectFolder: pi.projectFolder, dialect: pi.dialect, homeFiles: pi.homeFiles, projectFiles },
  otherModel: { typed: models.other, requested: models.other },
  prepare: (host) => ({ command: quoted(...PROGRAMS.pi(), ...SCRIPTED), env: piEnv(host.env) }),
};

/** Runs Pi's command line to its end. `meanwhile` can signal it. */
export async function runPi(
  args: string[],
  cwd: string,
  env: Launch["env"],
  meanwhile?: (child: ChildProcess) => Promise<unknown>,
): Promise<{ code: number; stdout: string; stderr: string }> {
  const child = spawnPi(args, cwd, env);
  child.stdin.end();
  const ended = Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
  await meanwhile?.(child);
  const [stdout, stderr, [code]] = await ended;
  return { code, stdout, stderr };
}

/** Each conversation has its own Pi, started on first use. */
async function launch(options: Launch): Promise<Connection> {
  const running = new Map<string, PiProcess>();

  function open({ id, directory }: Address, args: string[] = []): PiProcess {
    const start = (): PiProcess => {
      const child = spawnPi(["--mode", "rpc", "--session-id", id, ...SCRIPTED, ...args], directory, options.env);
      return new PiProcess(child, options, (record) => options.onEvent(record, translate(id, record)));
    };
    const process = running.get(id) ?? start();
    running.set(id, process);
    return process;
  }

  async function select(at: Address, { agent, model, variant }: Selection): Promise<void> {
    if (agent) lacks("agents");
    const { providerID: provider, id: modelId } = splitModel(model ?? "");
    if (model) await open(at).call("set_model", { provider, modelId });
    if (variant) await open(at).call("set_thinking_level", { level: variant });
  }

  async function say(at: Address, input: Input): Promise<void> {
    await select(at, input);
    await open(at).call("prompt", { message: input.text, streamingBehavior: "steer" });
  }

  async function end(signal: NodeJS.Signals): Promise<void> {
    const all = [...running.values()];
    running.clear();
    await Promise.all(all.map((process) => process.end(signal)));
  }

  return {
    get pid() {
      return lacks("server");
    },
    get url() {
      return lacks("server");
    },
    api: (type, id, fields) => running.get(id)?.call(type, fields as object) ?? lacks(`conversation ${id} open`),
    async create(directory, { args, ...selection }) {
      const at = { id: randomUUID(), directory };
      if (args) open(at, args);
      await select(at, selection);
      return at.id;
    },
    say,
    command: (at, name, input) => say(at, { ...input, text: `/${name} ${input.text}` }),
    async isBusy(at) {
      const { isStreaming, isCompacting } = await open(at).call<Record<string, boolean>>("get_state");
      return Boolean(isStreaming || isCompacting);
    },
    abort: (at) => open(at).call("abort"),
    compact: async (at) => open(at).write({ type: "compact" }),
    undo: (at) => open(at).call("prompt", { message: "/scripted-undo" }),
    remove: () => lacks("way to delete the open conversation"),
    decide: async (at, id, decision) =>
      open(at).write({ type: "extension_ui_response", id, confirmed: decision === "once" }),
    answer: async (at, id, value) =>
      open(at).write({ type: "extension_ui_response", id, ...(value === undefined ? { cancelled: true } : { value }) }),
    release: () => end("SIGTERM"),
    close: () => end("SIGTERM"),
    kill: () => end("SIGKILL"),
  };
}

function translate(sessionId: string, record: PiRecord): HostEvent | undefined {
  switch (record.method ?? record.type) {
    case "notify":
      return { type: "notice", notice: { message: record.message ?? "", variant: record.notifyType ?? "", sessionId } };
    case "agent_start":
    case "compaction_start":
      return { type: "busy", sessionId };
    case "agent_settled":
    case "compaction_end":
      return { type: "idle", sessionId };
    case "auto_retry_start":
      return { type: "retrying", sessionId };
    case "confirm":
      return { type: "permission", sessionId, requestId: record.id, details: record };
    case "select":
      return { type: "question", sessionId, requestId: record.id, details: record };
  }
}
