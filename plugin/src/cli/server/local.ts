import { randomUUID } from "node:crypto";
import { clip } from "../../basics/quantities.ts";
import { messageOf, Refusal } from "../../basics/refusal.ts";
import type { Asked, HostEvent } from "../../conversation/events.ts";
import type { Agent, StartAgent } from "../../hosts/driven/agent.ts";
import type { Runtime } from "../../runtime/api.ts";
import { openRuntime } from "../../runtime/index.ts";
import { type HostName, LAYOUTS } from "../../system/paths.ts";
import { printError } from "../print.ts";
import type { Address, Server } from "./api.ts";
import { serverEvents } from "./events.ts";

interface LocalOptions {
  /** Whose folders have the loops. */
  host: HostName;
  start: StartAgent;
  command: string;
  model?: string;
  auto: boolean;
}

interface OpenFolder {
  agent: Agent;
  runtime: Runtime;
}

/** Stands in for a server where the agent has no plugin: the runtime runs in this process, with an agent for each folder. */
export function localServer({ host: name, start, command, model, auto }: LocalOptions): Server {
  const { emit, subscribe } = serverEvents();
  const places = new Map<string, Promise<OpenFolder>>();
  const agents = new Set<Agent>();
  const busy = new Set<string>();
  const requests = new Map<string, { sessionId: string; answer(isAllowed: boolean): void }>();
  let isClosed = false;
  const refuseRequests = (sessionId?: string): void => {
    for (const request of requests.values())
      if (request.sessionId === (sessionId ?? request.sessionId)) request.answer(false);
  };

  async function open(directory: string): Promise<OpenFolder> {
    let runtime: Runtime | undefined;
    function report(sessionId: string, event: HostEvent): void {
      if (event.type === "busy" || event.type === "answering") busy.add(sessionId);
      if (event.type === "spawned") emit({ ...event, sessionId });
      if (event.type === "turn-ended") {
        busy.delete(sessionId);
        refuseRequests(sessionId);
      }
      runtime?.report(sessionId, event);
    }
    async function permit(
      sessionId: string,
      asked: Asked,
      type: "permission" | "question" = "permission",
    ): Promise<boolean> {
      const requestId = randomUUID();
      const answered = new Promise<boolean>((answer) => requests.set(requestId, { sessionId, answer }));
      // What `--auto` approves at once is no wait for the user.
      if (!auto || type === "question") report(sessionId, { type: "asked", requestId, ...asked });
      emit({ type, sessionId, requestId, what: asked.what });
      const isAllowed = await answered;
      requests.delete(requestId);
      report(sessionId, { type: "answered", requestId });
      return isAllowed;
    }
    const agent = await start({
      ...{ command, directory, model, auto, permit, warn: printError },
      runtime: {
        report,
        mayCallModel: (sessionId) => runtime?.mayCallModel(sessionId) ?? true,
        beforeTool: async (sessionId, call) => runtime?.beforeTool(sessionId, call),
        afterTool: async (sessionId) => runtime?.afterTool(sessionId),
        briefing: (sessionId) => runtime?.briefing(sessionId),
      },
    });
    agents.add(agent);
    runtime = openRuntime({
      ...agent,
      ...LAYOUTS[name](directory),
      // Such an agent has one conversation open. An older one is reached only when a run reopens it by its id.
      reaches: () => false,
      mayRunUnasked: async (sessionId, line) => auto || (await agent.mayRunUnasked?.(sessionId, line)) === true,
      notify: async (sessionId, { text, level }) => emit({ type: "notice", text, level, sessionId }),
      log: printError,
    });
    return { agent, runtime };
  }

  function placeOf({ directory }: Pick<Address, "directory">): Promise<OpenFolder> {
    // A request that Ctrl+C has overtaken would start an agent that nothing ends, and that keeps the command from exiting.
    if (isClosed) return Promise.reject(new Error("The run has ended."));
    const place = places.get(directory) ?? open(directory);
    places.set(directory, place);
    return place;
  }

  async function unload(directory: string): Promise<void> {
    const place = await places.get(directory)?.catch(() => undefined);
    places.delete(directory);
    if (!place) return;
    place.runtime.dispose();
    agents.delete(place.agent);
    await place.agent.close();
  }

  return {
    isPrivate: true,
    async tryOut(directory, needsReview) {
      try {
        const { agent } = await placeOf({ directory });
        await agent.create();
        if (needsReview && !agent.review) throw new Refusal("It can't do --review.");
      } finally {
        await unload(directory);
      }
    },
    create: async (directory) => ({ directory, id: await (await placeOf({ directory })).agent.create() }),
    async exists(at) {
      const { agent } = await placeOf(at);
      try {
        await agent.reopen(at.id);
        return true;
      } catch (error) {
        if (error instanceof Refusal || agent.loss() || isClosed) throw error;
        printError(
          `The conversation can't be reopened (${clip(messageOf(error), 300)}), so the loop goes on in a new one.`,
        );
        return false;
      }
    },
    command: async (at, command, args) =>
      void (await (await placeOf(at)).runtime.command(command, args, { sessionId: at.id })),
    isBusy: async ({ id }) => busy.has(id),
    interrupt: async (at) => (await placeOf(at)).agent.interrupt(at.id),
    approve: async (_, requestId) => requests.get(requestId)?.answer(true),
    unload,
    loss: () => [...agents].map((agent) => agent.loss()).find(Boolean),
    subscribe,
    async close() {
      isClosed = true;
      refuseRequests();
      await Promise.all([...places.keys()].map(unload));
    },
  };
}
