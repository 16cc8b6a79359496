import type { ToolCall } from "../../conversation/events.ts";
import type { Item } from "./protocol.ts";

/** Nothing for an item that is no tool call. */
export function callOf(item: Item): ToolCall | undefined {
  const ok = (item.status ?? "completed") === "completed";
  const call = { callId: item.id, name: item.type, ok, edited: [] };
  switch (item.type) {
    case "commandExecution":
      return { ...call, input: item.command, output: item.aggregatedOutput ?? "" };
    case "fileChange":
      return { ...call, input: item.changes, edited: ok ? item.changes.map(({ path }) => path) : [] };
    case "mcpToolCall":
      return { ...call, input: [item.server, item.tool, item.arguments], output: JSON.stringify(item.result) };
    case "collabAgentToolCall":
      // Waiting again for a subagent is no repetition, and the subagent's own calls are watched.
      return item.tool === "wait" ? undefined : { ...call, input: [item.tool, item.prompt, item.receiverThreadIds] };
    case "webSearch":
      return { ...call, input: item.query };
    case "imageView":
      return { ...call, input: item.path };
    default:
      return undefined;
  }
}
