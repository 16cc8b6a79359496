import { relative } from "node:path";
import { askedIn, describePermission, PLUGIN_ID, splitModel } from "../../hosts/common.ts";
import type { Notice } from "../../runtime/host.ts";
import type { Address, Api, Dialect, ServerEvent } from "./api.ts";
import { allow, type Http } from "./http.ts";

const NOTICE = `rpc.${PLUGIN_ID}.notice` as const;

type Event =
  | { type: typeof NOTICE; data: { sessionID: string; message: string; variant: Notice["level"] } }
  | { type: "session.created"; data: { sessionID: string; parentID?: string } }
  | { type: "permission.asked"; data: { sessionID: string; id: string; action: string; resources: string[] } }
  | { type: "form.created"; data: { form: { sessionID: string; id: string; fields: { description?: string }[] } } };

function translate({ type, data }: Event): ServerEvent | undefined {
  switch (type) {
    case NOTICE:
      return { type: "notice", text: data.message, level: data.variant, sessionId: data.sessionID };
    case "session.created":
      return data.parentID ? { type: "spawned", sessionId: data.sessionID, parentId: data.parentID } : undefined;
    case "permission.asked": {
      const what = describePermission(data.action, data.resources);
      return { type: "permission", sessionId: data.sessionID, requestId: data.id, what };
    }
    case "form.created": {
      const { sessionID, id, fields } = data.form;
      const { what } = askedIn([{ question: fields[0]?.description }]);
      return { type: "question", sessionId: sessionID, requestId: id, what };
    }
    default:
      return undefined;
  }
}

function apiOf(http: Http): Api {
  const within = (directory: string): string => `?${new URLSearchParams({ "location[directory]": directory })}`;
  const get = async <T>(path: string): Promise<T> => (await http.call<{ data: T }>("GET", `/api${path}`)).data;
  const post = ({ id }: Address, action: string, body?: unknown): Promise<void> =>
    http.call("POST", `/api/session/${id}/${action}`, body);

  async function create(directory: string, title: string): Promise<Address> {
    const body = { title, location: { directory } };
    return { directory, id: (await http.call<{ data: { id: string } }>("POST", "/api/session", body)).data.id };
  }

  return {
    async commands(directory) {
      // The list is served while plugins still load. Running a command, even an unknown one, waits for them.
      const probe = await create(directory, "Auto Loop start-up");
      await post(probe, "command", { name: `${PLUGIN_ID}-probe`, text: "" }).catch(allow(404));
      await http.call("DELETE", `/api/session/${probe.id}`);
      return get(`/command${within(directory)}`);
    },
    async choices(directory) {
      const [models, agents] = await Promise.all([
        get<{ id: string; providerID: string }[]>(`/model${within(directory)}`),
        get<{ id: string; hidden?: boolean }[]>(`/agent${within(directory)}`),
      ]);
      return {
        models: models.map(({ providerID, id }) => `${providerID}/${id}`),
        agents: agents.filter(({ hidden }) => !hidden).map(({ id }) => id),
      };
    },
    create,
    async exists({ directory, id }) {
      const info = await get<{ location: { directory: string } }>(`/session/${id}`).catch(allow(404));
      return info !== undefined && relative(info.location.directory, directory) === "";
    },
    async command(at, name, text, { agent, model, variant } = {}) {
      if (agent) await post(at, "agent", { agent });
      if (model) {
        const { providerID, modelID } = splitModel(model);
        await post(at, "model", { model: { providerID, id: modelID, variant } });
      }
      await post(at, "command", { name, text });
    },
    isBusy: async ({ id }) => id in (await get<object>("/session/active")),
    interrupt: (at) => post(at, "interrupt"),
    approve: (at, id) => post(at, `permission/${id}/reply`, { decision: "once" }),
    unload: (directory) => http.call("DELETE", `/api/debug/location${within(directory)}`),
  };
}

export function openCode2(http: Http): Dialect<Event> {
  return { api: apiOf(http), eventPath: "/api/event", translate };
}
