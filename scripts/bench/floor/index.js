// The least that a loop plugin can do: after the message "floor N", send a fixed prompt on idle until N turns have run.
const left = new Map();
const text = "Continue.";
const start = (id, prompt) => prompt?.startsWith("floor ") && left.set(id, Number(prompt.slice(6)));
const more = (id) => left.get(id) > 1 && left.set(id, left.get(id) - 1);

export default {
  id: "floor",
  server: async ({ client }) => ({
    "chat.message": async ({ sessionID }, { parts }) => void start(sessionID, parts[0]?.text),
    async event({ event: { type, properties } }) {
      const id = properties?.sessionID;
      if (type === "session.idle" && more(id))
        await client.session.promptAsync({ path: { id }, body: { parts: [{ type: "text", text }] } });
    },
  }),
  async setup({ session }) {
    await session?.hook?.("prompt", ({ sessionID, prompt }) => void start(sessionID, prompt.text));
    await session?.hook?.(
      "experimental.idle",
      async ({ sessionID }) => void (more(sessionID) && (await session.prompt({ sessionID, text, delivery: "steer" }))),
    );
  },
};
