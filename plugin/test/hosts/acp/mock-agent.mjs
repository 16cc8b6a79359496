// An ACP agent that behaves as agent.json says, for the agents that no test can install.
// `turn` has the prompt's `chunks`, and its `error` or `stopReason`. `login` is the method that it must be sent first.
import { appendFileSync, readFileSync } from "node:fs";
import { Readable, Writable } from "node:stream";
import { agent, ndJsonStream, RequestError } from "@agentclientprotocol/sdk/unstable";

const { authMethods, login, turn } = JSON.parse(readFileSync("agent.json", "utf8"));
let isSignedIn = !login;

agent()
  .onRequest("initialize", () => ({ protocolVersion: 1, authMethods }))
  .onRequest("authenticate", ({ params: { methodId } }) => {
    appendFileSync("logins", `${methodId}${process.env.NO_OPEN_BROWSER ? "" : " in a browser"}\n`);
    if (methodId !== login) throw RequestError.authRequired();
    isSignedIn = true;
    return {};
  })
  .onRequest("session/new", async ({ client }) => {
    if (!isSignedIn) throw RequestError.authRequired();
    const update = { sessionUpdate: "available_commands_update", availableCommands: [] };
    await client.notify("session/update", { sessionId: "one", update });
    return { sessionId: "one" };
  })
  .onRequest("session/prompt", async ({ params: { sessionId }, client }) => {
    const { chunks = [], error, stopReason = "end_turn" } = turn;
    for (const text of chunks) {
      const update = { sessionUpdate: "agent_message_chunk", content: { type: "text", text } };
      await client.notify("session/update", { sessionId, update });
    }
    if (error) throw new RequestError(error.code, error.message, error.data);
    return { stopReason };
  })
  .connect(ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin)));
