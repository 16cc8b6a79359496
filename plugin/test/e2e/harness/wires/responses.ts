import { randomUUID } from "node:crypto";
import { emitterOn, textOf, type Wire } from "./wire.ts";

/** How Codex asks for a summary. */
const SUMMARY_REQUEST = "CONTEXT CHECKPOINT COMPACTION";

/** OpenAI's Responses API. */
export const responses: Wire = {
  read(raw, headers, at) {
    const body = JSON.parse(raw);
    if (body.text?.format?.schema?.properties?.title) return { aside: { text: '{"title":"Scripted"}' } };
    const messages = body.input
      .filter(({ role }) => role !== "system" && role !== "developer")
      .map(({ type, role = "assistant", content, output }) =>
        type?.endsWith("call_output") ? { role: "tool", text: textOf(output) } : { role, text: textOf(content) },
      );
    return {
      ...{ parentId: undefined, variant: undefined, messages, raw, at },
      kind: messages.at(-1)?.text.includes(SUMMARY_REQUEST) ? "compaction" : "agent",
      sessionId: `${headers.session_id ?? headers["session-id"]}`,
      model: body.model,
      system: body.instructions ?? "",
      lastUser: messages.findLast(({ role }) => role === "user")?.text ?? "",
      tools: body.tools?.map(({ name, type }) => name ?? type) ?? [],
    };
  },

  errorBody: (message) => ({ error: { message } }),

  async stream({ text, usage: { input = 100, output = 10 } = {} }, calls, response, midStream) {
    const emit = emitterOn(response);
    const id = `resp_${randomUUID()}`;
    await emit("response.created", { response: { id } });
    if (text) {
      const item = { type: "message", id: `msg_${randomUUID()}`, role: "assistant", content: [] };
      await emit("response.output_item.added", { item });
      await emit("response.output_text.delta", { item_id: item.id, delta: text });
      await emit("response.output_item.done", { item: { ...item, content: [{ type: "output_text", text }] } });
    }
    if (!(await midStream())) return;
    for (const { name, args } of calls) {
      const [tool, namespace] = name.split(".").reverse();
      const call = { name: tool, namespace, arguments: JSON.stringify(args) };
      const item = { type: "function_call", call_id: `call_${randomUUID()}`, ...call };
      await emit("response.output_item.done", { item });
    }
    const usage = { input_tokens: input, output_tokens: output, total_tokens: input + output };
    await emit("response.completed", { response: { id, usage } });
  },
};
