import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Address, Connection, Driver, HostEvent, Input, Launch, Notice } from "./driver.ts";
import { Folder } from "./folder.ts";
import { PROGRAMS } from "./installs.ts";
import { models } from "./model.ts";
import {
  askQuestion,
  CAPABILITIES,
  FOLDERS,
  HOME_CONFIG,
  HOME_CONFIG_FILE,
  HttpError,
  projectFiles,
  serve,
  sessionFields,
  splitModel,
} from "./opencode.ts";

interface Event {
  directory?: string;
  payload: {
    type: string;
    properties: {
      id: string;
      sessionID: string;
      message: string;
      variant: string;
      status: { type: "busy" | "idle" | "retry" };
      info: { id: string };
    };
  };
}

export const opencode1: Driver = {
  name: "opencode1",
  ...FOLDERS,
  capabilities: [...CAPABILITIES, "todo list"],
  dialect: {
    shell: (command) => ({ name: "bash", args: { command, description: "Run a command" } }),
    write: ({ path, content }) => ({ name: "write", args: { filePath: path, content } }),
    read: (filePath) => ({ name: "read", args: { filePath } }),
    subagent: (prompt) => ({ name: "task", args: { description: "Subtask", prompt, subagent_type: "general" } }),
    question: askQuestion,
  },
  homeFiles: (plugin) => ({ [HOME_CONFIG_FILE]: JSON.stringify({ ...HOME_CONFIG, plugin }) }),
  projectFiles,
  launch,
};

async function launch(options: Launch): Promise<Connection> {
  markInstalled(dirname(join(options.home, HOME_CONFIG_FILE)));
  const savedMessages = new Set<string>();
  const noticeOf = noticeReader();
  const server = await serve<Event>(PROGRAMS.opencode1(), "/global/event", options, (event) => {
    if (event.payload.type === "message.updated") savedMessages.add(event.payload.properties.info.id);
    options.onEvent(event, noticeOf(event) ?? translate(event));
  });

  const opened = new Set<string>();
  function call<T = void>(directory: string, method: string, path: string, body?: unknown): Promise<T> {
    if (!opened.has(directory)) {
      opened.add(directory);
      for (let folder = directory; folder.startsWith(dirname(options.home)); folder = dirname(folder)) {
        if (existsSync(join(folder, ".opencode"))) markInstalled(join(folder, ".opencode"));
      }
    }
    return server.api(method, `${path}?${new URLSearchParams({ directory })}`, body);
  }
  const post = (at: Address, action: string, body?: unknown): Promise<void> =>
    call(at.directory, "POST", `/session/${at.id}/${action}`, body);

  /** Some routes answer only when the turn is over, so `taken` may end the wait first. */
  async function untilTaken(what: string, response: Promise<unknown>, taken: () => boolean): Promise<void> {
    let settled = false;
    const settle = (): void => {
      settled = true;
      options.waiter.changed();
    };
    response.then(settle, settle);
    await options.waiter.until(`the host to take ${what}`, () => settled || taken());
    if (settled) await response;
  }

  return {
    ...server,
    async create(directory, selection) {
      return (await call<{ id: string }>(directory, "POST", "/session", sessionFields(selection))).id;
    },
    async say(at, input) {
      const { text, agent, variant } = input;
      const { providerID, id: modelID } = splitModel(input.model ?? "");
      const model = input.model && { providerID, modelID };
      const messageID = newMessageId();
      const parts = [{ type: "text", text }, ...fileParts(at, input)];
      await post(at, "prompt_async", { messageID, agent, model, variant, parts });
      await options.waiter.until("the host to save the message", () => savedMessages.has(messageID));
    },
    async command(at, command, input) {
      // An unknown command gets the same bare 500 as one that a plugin has answered.
      const known = await call<{ name: string }[]>(at.directory, "GET", "/command");
      if (!known.some(({ name }) => name === command)) throw new Error(`The host has no command /${command}`);
      const { text, agent, model, variant } = input;
      const messageID = newMessageId();
      const body = { messageID, command, arguments: text, agent, model, variant, parts: fileParts(at, input) };
      const response = post(at, "command", body).catch((error) => {
        if (!(error instanceof HttpError && error.status === 500)) throw error;
      });
      await untilTaken(`/${command}`, response, () => savedMessages.has(messageID));
    },
    isBusy: async (at) => at.id in (await call<object>(at.directory, "GET", "/session/status")),
    abort: (at) => post(at, "abort"),
    async compact(at) {
      const session = await call<{ model?: { id: string } }>(at.directory, "GET", `/session/${at.id}`);
      const { providerID, id } = splitModel(models.main);
      const before = savedMessages.size;
      const response = post(at, "summarize", { providerID, modelID: session.model?.id ?? id });
      await untilTaken("the compaction", response, () => savedMessages.size > before);
    },
    async undo(at) {
      type Message = { info: { id: string; role: string }; parts: { ignored?: boolean }[] };
      const messages = await call<Message[]>(at.directory, "GET", `/session/${at.id}/message`);
      // A note that the plugin has left takes an /undo of its own.
      const last = messages.findLast(({ info, parts }) => info.role === "user" && !parts[0]?.ignored);
      await post(at, "revert", { messageID: last?.info.id });
    },
    remove: (at) => call(at.directory, "DELETE", `/session/${at.id}`),
    decide: (at, id, reply, message) => call(at.directory, "POST", `/permission/${id}/reply`, { reply, message }),
    answer: (at, id, answer) =>
      answer === undefined
        ? call(at.directory, "POST", `/question/${id}/reject`)
        : call(at.directory, "POST", `/question/${id}/reply`, { answers: [[answer]] }),
    async close() {
      // SIGTERM alone neither unloads plugins nor ends running tools.
      const disposed = server.api("POST", "/global/dispose");
      await untilTaken("the request to unload", disposed, () => false).finally(server.close);
    },
  };
}

/** A notice is a toast, a note in the transcript, a note and then a toast of its first line, or a toast and then a note. */
function noticeReader(): (event: Event) => HostEvent | undefined {
  const [toasted, noted] = [new Set<string>(), new Map<string, string>()];
  return ({ directory, payload: { type, properties } }) => {
    const notice = (message: string, variant: Notice["variant"]): HostEvent => ({
      type: "notice",
      notice: { message, variant, directory },
    });
    if (type === "tui.toast.show") {
      const key = `${directory} ${properties.message}`;
      const whole = noted.get(key);
      if (!noted.delete(key)) toasted.add(key);
      return notice(whole ?? properties.message, properties.variant);
    }
    const { text, metadata } = (type === "message.part.updated" && properties.part) || {};
    const level = metadata?.["auto-loop"]?.note;
    if (!level || toasted.delete(`${directory} ${text}`)) return undefined;
    if (level === "info") return notice(text, level);
    noted.set(`${directory} ${text.split("\n")[0]}`, text);
  };
}

function translate({ payload: { type, properties } }: Event): HostEvent | undefined {
  switch (type) {
    case "session.status": {
      const status = properties.status.type;
      return { type: status === "retry" ? "retrying" : status, sessionId: properties.sessionID };
    }
    case "permission.asked":
      return { type: "permission", sessionId: properties.sessionID, requestId: properties.id, details: properties };
    case "question.asked":
      return { type: "question", sessionId: properties.sessionID, requestId: properties.id, details: properties };
  }
}

function fileParts({ directory }: Address, { text, files }: Input): object[] {
  return files.map((path) => {
    const value = `@${path}`;
    const start = Math.max(text.indexOf(value), 0);
    const source = { type: "file", path, text: { value, start, end: start + value.length } };
    return { type: "file", mime: "text/plain", filename: path, url: pathToFileURL(join(directory, path)).href, source };
  });
}

/** Sorts by time among the host's own ids. */
function newMessageId(): string {
  const time = BigInt.asUintN(48, BigInt(Date.now()) << 12n);
  return `msg_${time.toString(16).padStart(12, "0")}${randomBytes(7).toString("hex")}`;
}

/** The host runs an npm install in each config folder that it finds on opening a directory, unless one seems done. */
function markInstalled(directory: string): void {
  const lock = { packages: { "": { dependencies: { "@opencode-ai/plugin": "*" } } } };
  new Folder(directory).writeAll({ "node_modules/.keep": "", "package-lock.json": JSON.stringify(lock) });
}
