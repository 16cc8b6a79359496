import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Address, Connection, Driver, HostEvent, Input, Launch } from "./driver.ts";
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
  type: string;
  data: {
    id: string;
    sessionID: string;
    message: string;
    variant: string;
    form: { id: string; sessionID: string };
    item: { type: string };
  };
}

/** Built-in plugins that look for local models or use the web. */
const SWITCHED_OFF = [
  "provider.ollama",
  "provider.lmstudio",
  "provider.vllm",
  "websearch.*",
  "tool.websearch",
  "tool.webfetch",
  "browser",
].map((id) => `-opencode.${id}`);

export const opencode2: Driver = {
  name: "opencode2",
  ...FOLDERS,
  capabilities: [...CAPABILITIES, "background jobs", "esc between turns", "goal command"],
  dialect: {
    shell: (command) => ({ name: "shell", args: { command } }),
    write: (args) => ({ name: "write", args }),
    read: (path) => ({ name: "read", args: { path } }),
    subagent: (prompt) => ({ name: "subagent", args: { description: "Subtask", prompt, agent: "general" } }),
    question: askQuestion,
  },
  homeFiles: (plugin) => ({
    [HOME_CONFIG_FILE]: JSON.stringify({ ...HOME_CONFIG, update: "disable", plugin, plugins: SWITCHED_OFF }),
  }),
  projectFiles,
  launch,
};

async function launch(options: Launch): Promise<Connection> {
  const reminded = new Set<string>();
  const server = await serve<Event>(PROGRAMS.opencode2(), "/api/event", options, (event) => {
    const { type, data } = event;
    if (type === "session.inbox.enqueued" && data.item.type === "synthetic") reminded.add(data.sessionID);
    options.onEvent(event, translate(event));
  });
  const get = async <T>(path: string): Promise<T> => (await server.api<{ data: T }>("GET", `/api${path}`)).data;
  const post = (at: Address, action: string, body?: unknown): Promise<void> =>
    server.api("POST", `/api/session/${at.id}/${action}`, body);

  /** Entering or leaving plan mode queues a reminder a moment later. A prompt that overtakes it costs two model calls. */
  async function switchAgent(at: Address, agent: string, previous: string | undefined): Promise<void> {
    // A built-in plugin queues it. Running a command, even an unknown one, waits until the plugins have loaded.
    await post(at, "command", { name: "no-such-command", text: "" }).catch((error) => {
      if (!(error instanceof HttpError && error.status === 404)) throw error;
    });
    reminded.delete(at.id);
    await post(at, "agent", { agent });
    if (agent !== "plan" && previous !== "plan") return;
    await options.waiter.until("the host's reminder about plan mode", () => reminded.has(at.id));
  }

  /** Agent and model belong to the conversation, so they are switched before a message, and only when they differ. */
  async function select(at: Address, { agent, model, variant }: Input): Promise<void> {
    if (!agent && !model && !variant) return;
    const now = await get<{ agent?: string; model?: { id: string; variant?: string } }>(`/session/${at.id}`);
    if (agent && agent !== now.agent) await switchAgent(at, agent, now.agent);
    if (!model && !variant) return;
    const wanted = { ...splitModel(model ?? models.main), variant };
    const same = wanted.id === now.model?.id && (variant ?? "default") === (now.model.variant ?? "default");
    if (!same) await post(at, "model", { model: wanted });
  }

  return {
    ...server,
    async create(directory, { agent, ...selection }) {
      const body = { location: { directory }, ...sessionFields(selection) };
      const { id } = (await server.api<{ data: { id: string } }>("POST", "/api/session", body)).data;
      if (agent) await switchAgent({ id, directory }, agent, undefined);
      return id;
    },
    async say(at, input) {
      await select(at, input);
      await post(at, "prompt", prompt(at, input));
    },
    async command(at, name, input) {
      await select(at, input);
      await post(at, "command", { name, ...prompt(at, input) });
    },
    isBusy: async (at) => at.id in (await get<object>("/session/active")),
    abort: (at) => post(at, "interrupt"),
    compact: (at) => post(at, "compact", {}),
    async undo(at) {
      const [last] = await get<{ id: string }[]>(`/session/${at.id}/message?type=user&order=desc&limit=1`);
      await post(at, "revert/stage", { messageID: last?.id, files: true });
    },
    remove: (at) => server.api("DELETE", `/api/session/${at.id}`),
    decide: (at, id, decision, message) => post(at, `permission/${id}/reply`, { decision, message }),
    async answer(at, id, answer) {
      const path = `/session/${at.id}/form/${id}`;
      if (answer === undefined) return server.api("DELETE", `/api${path}`);
      const { fields } = await get<{ fields: { key: string }[] }>(path);
      await post(at, `form/${id}/reply`, { answer: Object.fromEntries(fields.map(({ key }) => [key, answer])) });
    },
  };
}

function translate({ type, data }: Event): HostEvent | undefined {
  switch (type) {
    case "rpc.auto-loop.notice":
      return { type: "notice", notice: { message: data.message, variant: data.variant, sessionId: data.sessionID } };
    case "session.execution.started":
      return { type: "busy", sessionId: data.sessionID };
    case "session.execution.succeeded":
    case "session.execution.failed":
    case "session.execution.interrupted":
      return { type: "idle", sessionId: data.sessionID };
    case "session.retry.scheduled":
      return { type: "retrying", sessionId: data.sessionID };
    case "permission.asked":
      return { type: "permission", sessionId: data.sessionID, requestId: data.id, details: data };
    case "form.created":
      return { type: "question", sessionId: data.form.sessionID, requestId: data.form.id, details: data.form };
  }
}

function prompt({ directory }: Address, { text, files }: Input): object {
  const attachments = files.map((name) => {
    const start = Math.max(text.indexOf(`@${name}`), 0);
    const mention = { text: `@${name}`, start, end: start + name.length + 1 };
    return { uri: pathToFileURL(join(directory, name)).href, name, mention };
  });
  return { text, files: attachments.length > 0 ? attachments : undefined };
}
