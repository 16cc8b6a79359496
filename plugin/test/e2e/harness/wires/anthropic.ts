import { randomUUID } from "node:crypto";
import { emitterOn, textOf, type Wire } from "./wire.ts";

/** How Claude Code asks for a summary. */
const SUMMARY_REQUEST = /create a detailed summary of/;

/** By a request's headers. Claude Code resumes a conversation on the model that its last reply names. */
const MODELS = new WeakMap<object, string>();

/** Anthropic's Messages API. */
export const anthropic: Wire = {
  read(raw, headers, at) {
    const body = JSON.parse(raw);
    MODELS.set(headers, body.model);
    if (body.output_config?.format?.schema?.properties?.title) return { aside: { text: '{"title":"Scripted"}' } };
    const messages = body.messages
      .filter(({ role }) => role !== "system")
      .map(({ role, content }) => ({
        role: Array.isArray(content) && content.some(({ type }) => type === "tool_result") ? "tool" : role,
        text: textOf(content),
      }));
    // A subagent's requests bear its parent's id, and their own beside it.
    const [session, subagent] = ["session", "agent"].map((of) => headers[`x-claude-code-${of}-id`]?.toString());
    return {
      ...{ variant: undefined, messages, raw, at },
      kind: SUMMARY_REQUEST.test(messages.at(-1)?.text) ? "compaction" : "agent",
      sessionId: `${subagent ?? session}`,
      parentId: subagent && session,
      model: body.model,
      system: textOf(body.system),
      lastUser: messages.findLast(({ role }) => role === "user")?.text ?? "",
      tools: body.tools?.map(({ name }) => name) ?? [],
    };
  },

  errorBody: (message, status) => ({
    type: "error",
    error: { type: status === 429 ? "rate_limit_error" : "api_error", message },
  }),

  async stream({ text, usage: { input = 100, output = 10 } = {} }, calls, response, midStream) {
    const emit = emitterOn(response);
    let index = 0;
    async function block(content_block: object, delta: object): Promise<void> {
      await emit("content_block_start", { index, content_block });
      await emit("content_block_delta", { index, delta });
      await emit("content_block_stop", { index: index++ });
    }
    const model = MODELS.get(response.req.headers);
    const usage = { input_tokens: input, output_tokens: 0 };
    await emit("message_start", {
      message: { id: `msg_${randomUUID()}`, type: "message", role: "assistant", model, content: [], usage },
    });
    if (text) await block({ type: "text", text: "" }, { type: "text_delta", text });
    if (!(await midStream())) return;
    for (const { name, args } of calls) {
      const id = `toolu_${randomUUID().replaceAll("-", "")}`;
      await block(
        { type: "tool_use", id, name, input: {} },
        { type: "input_json_delta", partial_json: JSON.stringify(args) },
      );
    }
    await emit("message_delta", {
      delta: { stop_reason: calls.length > 0 ? "tool_use" : "end_turn" },
      usage: { output_tokens: output },
    });
    await emit("message_stop");
  },
};
