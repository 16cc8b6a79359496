import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { onLines } from "../../../src/system/json-lines.ts";
import type { Capability, Connection, Launch, Selection } from "./driver.ts";
import { CONTEXT_LIMIT, models } from "./model.ts";
import { PROVIDER } from "./request.ts";
import type { ToolCall } from "./script.ts";

const PASSWORD = "scripted";
const HEADERS = { authorization: `Basic ${btoa(`opencode:${PASSWORD}`)}`, "content-type": "application/json" };
const SWITCHED_OFF = ["AUTOUPDATE", "MODELS_FETCH", "FREE_MODELS", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "CLAUDE_CODE"];
const GRACE_MS = 5000;

export const FOLDERS = { projectFolder: ".opencode", userFolder: ".config/opencode" };
export const CAPABILITIES: Capability[] = [
  "attachments",
  "deletion",
  "fresh conversations",
  "permission rules",
  "plan mode",
  "server",
  "subagents",
];

export const HOME_CONFIG_FILE = ".config/opencode/opencode.json";
export const HOME_CONFIG = { share: "disabled", enabled_providers: [PROVIDER], lsp: false, formatter: false };

export function projectFiles(baseURL: string, config: object): Record<string, string> {
  const limit = { context: CONTEXT_LIMIT, output: 8000 };
  const variants = { low: { reasoningEffort: "low" }, high: { reasoningEffort: "high" } };
  const provider = {
    npm: "@ai-sdk/openai-compatible",
    options: { baseURL, apiKey: "scripted" },
    models: {
      main: { limit, cost: { input: 10, output: 100 } },
      other: { limit, cost: { input: 20, output: 200 }, variants },
      unpriced: { limit },
      titles: { limit },
    },
  };
  const all = {
    // OpenCode 1 rewrites a file that has no schema.
    $schema: "https://opencode.ai/config.json",
    model: models.main,
    small_model: models.titles,
    provider: { [PROVIDER]: provider },
    ...config,
  };
  return { "opencode.json": JSON.stringify(all, null, 2) };
}

export function askQuestion(question: string): ToolCall {
  const options = ["Yes", "No"].map((label) => ({ label, description: label }));
  return { name: "question", args: { questions: [{ question, header: "Question", options }] } };
}

export function splitModel(model: string): { providerID: string; id: string } {
  const [providerID = "", ...rest] = model.split("/");
  return { providerID, id: rest.join("/") };
}

/** What the terminal sends when it creates a conversation. */
export function sessionFields({ agent, model, variant }: Selection): object {
  return { agent, model: model && { ...splitModel(model), variant } };
}

export class HttpError extends Error {
  readonly status: number;

  constructor(call: string, status: number, body: string) {
    super(`${call} answered ${status}: ${body}`);
    this.status = status;
  }
}

export type Server = Pick<Connection, "pid" | "url" | "api" | "close" | "kill">;

/** Runs `opencode serve`, and resolves once its event stream is open. */
export async function serve<Event>(
  [binary]: [string],
  eventPath: string,
  { home, env, waiter, onLog }: Launch,
  onEvent: (event: Event) => void,
): Promise<Server> {
  const child = spawn(binary, ["serve", "--hostname", "127.0.0.1", "--port", "0", "--print-logs"], {
    cwd: home,
    stdio: ["ignore", "pipe", "pipe"],
    env: {
      ...env,
      ...Object.fromEntries(SWITCHED_OFF.map((feature) => [`OPENCODE_DISABLE_${feature}`, "1"])),
      OPENCODE_PASSWORD: PASSWORD,
      OPENCODE_SERVER_PASSWORD: PASSWORD,
    },
  });

  let ending = false;
  const exited = new Promise((resolve) => child.once("exit", resolve).once("error", resolve));
  const killNow = (): boolean => child.kill("SIGKILL");
  process.once("exit", killNow);
  void exited.then((cause) => {
    process.off("exit", killNow);
    if (!ending) waiter.fail(new Error(`The host exited (${cause})`));
  });
  async function end(signal: NodeJS.Signals): Promise<void> {
    ending = true;
    child.kill(signal);
    const overdue = setTimeout(killNow, GRACE_MS);
    await exited;
    clearTimeout(overdue);
  }

  let address: string | undefined;
  for (const input of [child.stdout, child.stderr]) {
    createInterface({ input }).on("line", (line) => {
      onLog(`${line}\n`);
      address ??= /listening on (http:\S+)/.exec(line)?.[1];
      waiter.changed();
    });
  }

  try {
    const url = await waiter.until("the host to listen", () => address);
    const events = await fetch(url + eventPath, { headers: HEADERS });
    if (!events.ok || !events.body) throw new HttpError(eventPath, events.status, await events.text());
    let connected = false;
    const stream = Readable.fromWeb(events.body).on("error", (cause) => ending || waiter.fail(cause));
    onLines(stream, (line) => {
      if (!line.startsWith("data:")) return;
      connected = true;
      onEvent(JSON.parse(line.slice("data:".length)));
      waiter.changed();
    });
    await waiter.until("the host's event stream", () => connected);
    return {
      pid: Number(child.pid),
      url,
      close: () => end("SIGTERM"),
      kill: () => end("SIGKILL"),
      async api(method, path, body) {
        // A connection that is kept goes stale while a caller blocks, as on a long run of git.
        const headers = { ...HEADERS, connection: "close" };
        const response = await fetch(url + path, { method, headers, body: JSON.stringify(body) });
        const text = await response.text();
        if (!response.ok) throw new HttpError(`${method} ${path}`, response.status, text);
        return text ? JSON.parse(text) : undefined;
      },
    };
  } catch (cause) {
    await end("SIGKILL");
    throw cause;
  }
}
