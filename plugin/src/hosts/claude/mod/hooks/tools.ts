// Passes tool calls and requests for permission on to the child, and serves the loop's own tools.
import type { On, ToolCall } from "./api.ts";
import { lineOf } from "./handle.ts";
import { TOOL_PREFIX } from "./names.ts";
import { reasonOf, type ToolUse } from "./protocol.ts";
import type { RelayOf } from "./relay.ts";

function useOf({ tool: name, tool_use_id: callId, agentId, ...input }: ToolCall): ToolUse {
  return { agentId, callId, name, input };
}

export function followTools(on: On, relayOf: RelayOf): void {
  on("tool.call", async ($, event, next) => {
    const relay = relayOf();
    const use = useOf(event);
    if (relay && use.name.startsWith(TOOL_PREFIX)) {
      const answer = relay.wake().ask(lineOf($), "tool", { ...use, name: use.name.slice(TOOL_PREFIX.length) });
      return answer.then(
        (result) => ({ result }),
        (error) => ({ deny: reasonOf(error) }),
      );
    }
    if (!relay?.child) return next(event);
    let result: Awaited<ReturnType<typeof next>> = { isError: true };
    try {
      await relay.child.ask(lineOf($), "beforeTool", use).catch(() => {});
      result = await next(event);
      return result;
    } finally {
      const [ok, output] = [!result.isError && result.deny === undefined, result.text ?? result.deny];
      relay.note({ type: "tool-ended", agentId: use.agentId, callId: use.callId, ok, output });
    }
  });

  on("classic.PermissionRequest", (_, event, next) => {
    relayOf()?.note({ type: "asking", agentId: event.agent_id, tool: event.tool_name, input: event.tool_input });
    return next(event);
  });

  on("tool.run", (_, event, next) => {
    relayOf()?.note({ type: "tool-allowed", agentId: event.agentId, callId: event.tool_use_id });
    return next(event);
  });
}
