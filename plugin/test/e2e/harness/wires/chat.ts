import { randomUUID } from "node:crypto";
import { PROVIDER, readRequest } from "../request.ts";
import type { Wire } from "./wire.ts";

/** OpenAI's chat completions. */
export const chat: Wire = {
  read(raw, headers, at) {
    const request = readRequest(raw, headers, at);
    return request.model === `${PROVIDER}/titles` ? { aside: { text: "Scripted conversation" } } : request;
  },

  errorBody: (message) => ({ error: { message } }),

  async stream(reply, calls, response, midStream) {
    const head = { id: `chatcmpl-${randomUUID()}`, object: "chat.completion.chunk", created: 0 };
    const emit = (delta: object, finish: string | null = null, usage?: object): Promise<unknown> => {
      const chunk = { ...head, choices: [{ index: 0, delta, finish_reason: finish }], usage };
      return new Promise((flushed) => response.write(`data: ${JSON.stringify(chunk)}\n\n`, flushed));
    };
    await emit({ role: "assistant" });
    if (reply.reasoning) await emit({ reasoning_content: reply.reasoning });
    if (reply.text) await emit({ content: reply.text });
    if (!(await midStream())) return;

    for (const [index, { name, args }] of calls.entries()) {
      const call = { name, arguments: JSON.stringify(args) };
      await emit({ tool_calls: [{ index, id: `call_${randomUUID()}`, type: "function", function: call }] });
    }
    const { input = 100, output = 10, cached = 0 } = reply.usage ?? {};
    if (reply.finish !== "none") {
      await emit({}, reply.finish ?? (calls.length > 0 ? "tool_calls" : "stop"), {
        prompt_tokens: input,
        completion_tokens: output,
        total_tokens: input + output,
        prompt_tokens_details: { cached_tokens: cached },
      });
    }
    response.write("data: [DONE]\n\n");
  },
};
