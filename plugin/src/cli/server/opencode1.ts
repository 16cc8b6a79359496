import { relative } from "node:path";
import type { Event } from "@opencode-ai/sdk/v2";
import { askedIn, describePermission } from "../../hosts/common.ts";
import type { Address, Api, Dialect, ServerEvent } from "./api.ts";
import { allow, type Http } from "./http.ts";

interface Envelope {
  directory?: string;
  payload: Event;
}

interface SessionInfo {
  directory: string;
  agent?: string;
}

function translate({ directory, payload: event }: Envelope): ServerEvent | undefined {
  switch (event.type) {
    case "tui.toast.show":
      return { type: "notice", text: event.properties.message, level: event.properties.variant, directory };
    case "session.created": {
      const { id, parentID } = event.properties.info;
      return parentID ? { type: "spawned", sessionId: id, parentId: parentID } : undefined;
    }
    case "permission.asked": {
      const { sessionID, id, permission, patterns } = event.properties;
      const what = describePermission(permission, patterns);
      return { type: "permission", sessionId: sessionID, requestId: id, what };
    }
    case "question.asked": {
      const { sessionID, id, questions } = event.properties;
      return { type: "question", sessionId: sessionID, requestId: id, what: askedIn(questions).what };
    }
    default:
      return undefined;
  }
}

function apiOf(http: Http): Api {
  const call = <T = void>(directory: string, method: string, path: string, body?: unknown): Promise<T> =>
    http.call(method, `${path}?${new URLSearchParams({ directory })}`, body);
  const session = ({ directory, id }: Address): Promise<SessionInfo | undefined> =>
    call<SessionInfo>(directory, "GET", `/session/${id}`).catch(allow(404));

  return {
    commands: (directory) => call(directory, "GET", "/command"),
    async choices(directory) {
      const [{ providers }, { model }, agents] = await Promise.all([
        call<{ providers: { id: string; models: object }[] }>(directory, "GET", "/config/providers"),
        call<{ model?: string }>(directory, "GET", "/config"),
        call<{ name: string; hidden?: boolean }[]>(directory, "GET", "/agent"),
      ]);
      return {
        models: providers.flatMap(({ id, models }) => Object.keys(models).map((name) => `${id}/${name}`)),
        defaultModel: model,
        agents: agents.filter(({ hidden }) => !hidden).map(({ name }) => name),
      };
    },
    async create(directory, title) {
      return { directory, id: (await call<{ id: string }>(directory, "POST", "/session", { title })).id };
    },
    async exists(at) {
      const info = await session(at);
      return info !== undefined && relative(info.directory, at.directory) === "";
    },
    async command(at, command, args, { agent, model, variant } = {}) {
      // Left to itself, the server keeps a conversation's model but not its agent.
      const body = { command, arguments: args, agent: agent ?? (await session(at))?.agent, model, variant };
      // A command that the plugin answers with no model call ends in a bare 500.
      await call(at.directory, "POST", `/session/${at.id}/command`, body).catch(allow(500));
    },
    isBusy: async ({ directory, id }) => id in (await call<object>(directory, "GET", "/session/status")),
    interrupt: ({ directory, id }) => call(directory, "POST", `/session/${id}/abort`),
    approve: ({ directory }, id) => call(directory, "POST", `/permission/${id}/reply`, { reply: "once" }),
    unload: (directory) => call(directory, "POST", "/instance/dispose"),
  };
}

export function openCode1(http: Http): Dialect<Envelope> {
  return { api: apiOf(http), eventPath: "/global/event", translate };
}
