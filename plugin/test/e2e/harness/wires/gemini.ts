import { textOf, type Wire } from "./wire.ts";

/** Google's Gemini API, which names the model in the path. */
export const gemini: Wire = {
  read(raw, _headers, at, path) {
    const body = JSON.parse(raw);
    const messages = body.contents.map(({ role, parts }) => {
      const results = parts.flatMap(({ functionResponse }) => functionResponse?.response ?? []);
      if (results.length > 0) return { role: "tool", text: JSON.stringify(results) };
      return { role: role === "model" ? "assistant" : role, text: textOf(parts) };
    });
    return {
      ...{ kind: "agent", sessionId: "", parentId: undefined, variant: undefined, messages, raw, at },
      model: /models\/(.*):/.exec(path)?.[1] ?? "",
      system: textOf(body.systemInstruction?.parts),
      lastUser: messages.findLast(({ role }) => role === "user")?.text ?? "",
      tools: body.tools?.flatMap(({ functionDeclarations = [] }) => functionDeclarations.map(({ name }) => name)) ?? [],
    };
  },

  errorBody: (message, code) => ({ error: { code, message } }),

  async stream({ text, usage: { input = 100, output = 10, thoughts = 0 } = {} }, calls, response, midStream) {
    const emit = (parts: object[], finishReason?: string, usageMetadata?: object): Promise<unknown> => {
      const data = { candidates: [{ content: { role: "model", parts }, finishReason }], usageMetadata };
      // Gemini CLI takes an event with an unescaped line separator for a broken stream.
      const json = JSON.stringify(data).replaceAll("\u2028", "\\u2028").replaceAll("\u2029", "\\u2029");
      return new Promise((flushed) => response.write(`data: ${json}\n\n`, flushed));
    };
    if (text) await emit([{ text }]);
    if (!(await midStream())) return;
    const parts = calls.map((functionCall) => ({ functionCall }));
    await emit(parts, "STOP", {
      promptTokenCount: input,
      candidatesTokenCount: output,
      thoughtsTokenCount: thoughts,
      totalTokenCount: input + output + thoughts,
    });
  },
};
