// Any agent that speaks version 1 of the Agent Client Protocol. A turn's tokens are in its unstable part.

import { Readable, Writable } from "node:stream";
import { setTimeout as delay } from "node:timers/promises";
import {
  client,
  type InitializeRequest,
  type InitializeResponse,
  type NewSessionRequest,
  ndJsonStream,
} from "@agentclientprotocol/sdk/unstable";
import { listOf, SECOND } from "../../basics/quantities.ts";
import { Refusal } from "../../basics/refusal.ts";
import { didYouMean } from "../../basics/spelling.ts";
import type { ReviewRequest } from "../../runtime/host.ts";
import { PLUGIN_ID, splitModel } from "../common.ts";
import { type Agent, type AgentLaunch, openAmong } from "../driven/agent.ts";
import { type AgentProcess, startAgentProcess, whenLost } from "../driven/process.ts";
import { AUTH_REQUIRED, failureOf, NO_BROWSER, readOnlyMode, STORED_LOGINS } from "./dialects.ts";
import { type Link, Session } from "./session.ts";
import { type Offer, settingOf } from "./settings.ts";

const VERSION = 1;
/** Long enough for `npx` to fetch the agent. A program that is not in its ACP mode never answers. */
const STARTUP_MS = 120 * SECOND;
/** An agent lists its commands a moment after it has opened a session, if at all. */
const COMMANDS_MS = 2 * SECOND;
/** With no stored login, Cursor waits for a person to sign in, and never answers. */
const LOGIN_MS = 15 * SECOND;
const SIGN_IN = "Start it once by itself, and sign in there.";
const NO_USAGE =
  "The agent reports no usage, so --max-tokens and --max-cost can't stop this loop. Its limits on turns and time hold.";

export async function startAcp(launch: AgentLaunch): Promise<Agent> {
  const program = startAgentProcess("The agent", launch.command, [], launch.directory, NO_BROWSER);
  return drive(program, launch).catch(async (error) => {
    await program.close();
    throw error;
  });
}

async function drive(program: AgentProcess, launch: AgentLaunch): Promise<Agent> {
  const sessions = new Map<string, Session>();
  const place: NewSessionRequest = { cwd: launch.directory, mcpServers: [] };
  let skills: string[] = [];
  let onListed = (): void => {};
  let listed: Promise<unknown> | undefined;
  const listing = new Promise<void>((resolve) => {
    onListed = resolve;
  });
  let hasWarned = false;

  const { agent, signal } = client()
    .onRequest("session/request_permission", ({ params }) => sessionOf(params.sessionId).answer(params))
    .onNotification("session/update", ({ params: { sessionId, update } }) => {
      if (update.sessionUpdate !== "available_commands_update") return sessions.get(sessionId)?.hear(update);
      skills = update.availableCommands.flatMap(({ name }) => (name.startsWith("$") ? [name.slice(1)] : []));
      onListed();
    })
    .connect(ndJsonStream(Writable.toWeb(program.stdin), Readable.toWeb(program.stdout) as ReadableStream));

  /** Throws the agent's exit in place of the error, if that follows: the connection closes a moment before it. */
  async function explain(error: unknown): Promise<never> {
    if (signal.aborted) await Promise.race([whenLost(program), delay(5 * SECOND, undefined, { ref: false })]);
    throw error;
  }

  const { agentCapabilities: can, agentInfo, authMethods = [] } = await initialize();
  const name = agentInfo?.name ?? "";
  const link: Link = {
    ...{ agent, name, launch, explain },
    async skills() {
      listed ??= Promise.race([listing, delay(COMMANDS_MS, undefined, { ref: false })]);
      await listed;
      return skills;
    },
    onNoUsage() {
      if (!hasWarned) launch.warn(NO_USAGE);
      hasWarned = true;
    },
  };

  const sessionOf = (id: string): Session => openAmong(sessions, id);

  async function initialize(): Promise<InitializeResponse> {
    const request: InitializeRequest = {
      protocolVersion: VERSION,
      clientInfo: { name: PLUGIN_ID, version: "1" },
      // Without these, warnings and summaries come as the model's own words.
      clientCapabilities: { session: { notices: {}, compaction: {} } },
    };
    const answer = await Promise.race([
      agent.request("initialize", request).catch(explain),
      delay(STARTUP_MS, undefined, { ref: false }),
    ]);
    if (answer?.protocolVersion === VERSION) return answer;
    throw new Refusal(`"${launch.command}" does not speak version ${VERSION} of the Agent Client Protocol.`);
  }

  /** A failure is ignored, as the agent may have an API key. Opening a session shows whether it is signed in. */
  async function authenticate(): Promise<void> {
    const method = authMethods.find(
      (method) => !("type" in method && method.type === "terminal") && STORED_LOGINS.includes(method.id),
    );
    if (!method) return;
    const answered = agent.request("authenticate", { methodId: method.id, _meta: { headless: true } }).catch(() => {});
    await Promise.race([answered, delay(LOGIN_MS, undefined, { ref: false })]);
  }

  /** `names` are the ways in which the agent may know the wanted model. */
  async function chooseModel(session: Session, offer: Offer, names: (string | undefined)[]): Promise<void> {
    const setting = settingOf("model", offer, agent, session.id);
    const [typed] = names;
    session.model = setting?.current;
    if (typed === undefined || typed === setting?.current) return;
    if (!setting)
      throw new Refusal(`This agent lets no client choose a model. Name ${typed} in --host-command instead.`);
    const { values } = setting;
    session.model = values.find((value) => names.includes(value));
    if (!session.model)
      throw new Refusal(
        `The agent has no model "${typed}".${didYouMean(typed, values)} It has: ${listOf(values, 20)}.`,
      );
    await setting.set(session.model);
  }

  async function open(...model: (string | undefined)[]): Promise<{ session: Session; offer: Offer }> {
    const opening = agent
      .request("session/new", place)
      .catch(explain)
      .catch((error) => {
        const { message } = failureOf(error);
        if (error.code !== AUTH_REQUIRED) throw new Error(message);
        throw new Refusal(`The agent is not signed in (${message}). ${SIGN_IN}`);
      });
    const offer = await Promise.race([opening, delay(STARTUP_MS, undefined, { ref: false })]);
    if (!offer) throw new Refusal(`The agent opens no session, and may be waiting for a login. ${SIGN_IN}`);
    const session = new Session(link, offer.sessionId);
    sessions.set(session.id, session);
    await chooseModel(session, offer, model);
    return { session, offer };
  }

  function release({ id: sessionId }: Session): void {
    sessions.delete(sessionId);
    if (can?.sessionCapabilities?.close) agent.request("session/close", { sessionId }).catch(() => {});
  }

  async function reopen(sessionId: string): Promise<void> {
    const method = can?.sessionCapabilities?.resume ? "session/resume" : "session/load";
    if (method === "session/load" && !can?.loadSession) throw new Error("the agent keeps none");
    const session = new Session(link, sessionId, true);
    sessions.set(sessionId, session);
    const offer = await agent.request(method, { sessionId, ...place }).catch(explain);
    await chooseModel(session, offer ?? {}, [launch.model]);
  }

  async function review(parentId: string, request: ReviewRequest): Promise<string> {
    const { model } = request;
    const { session, offer } = await open(
      ...(model ? [model, splitModel(model).modelID] : [sessionOf(parentId).model]),
    );
    try {
      const mode = settingOf("mode", offer, agent, session.id);
      if (!mode || !readOnly) throw new Error("the agent has no read-only mode");
      await mode.set(readOnly);
      return await session.review(parentId, request);
    } finally {
      release(session);
    }
  }

  await authenticate();
  // Only a session shows the agent's modes, and a flag that needs one has to be refused at the start.
  const first = await open(launch.model);
  const modes = settingOf("mode", first.offer, agent, first.session.id)?.values ?? [];
  const readOnly = readOnlyMode(name, modes);
  const unused = [first];

  return {
    create: async () => (unused.pop() ?? (await open(launch.model))).session.id,
    reopen,
    send: async (id, prompt) => sessionOf(id).send(prompt),
    interrupt: async (id) => sessions.get(id)?.interrupt(),
    async freshContext(id) {
      const old = sessionOf(id);
      const { session } = await open(old.model);
      session.meter.isPriced = old.meter.isPriced;
      release(old);
      return session.id;
    },
    review: readOnly ? review : undefined,
    modelHasPrice: async (id) => sessionOf(id).meter.isPriced,
    loss: program.loss,
    close: program.close,
  };
}
