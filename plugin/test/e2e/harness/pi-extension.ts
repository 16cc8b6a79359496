import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";

/** The project's model and permissions. Pi has neither of its own for a project. */
function readConfig(folder: string): { provider: object; apiKey?: string; permission?: { bash?: string } } {
  const path = join(folder, "scripted.json");
  if (existsSync(path) || dirname(folder) === folder) return JSON.parse(readFileSync(path, "utf8"));
  return readConfig(dirname(folder));
}

/** What a user of Pi would add as extensions, and the terminal's commands that RPC mode lacks. */
export default function scripted(pi: ExtensionAPI): void {
  const { provider, apiKey = "scripted", permission } = readConfig(process.cwd());
  pi.registerProvider("scripted", { ...provider, apiKey });

  // A compaction goes out under an id of its own.
  pi.on("before_provider_headers", ({ headers }, context) => {
    headers["x-session-affinity"] = context.sessionManager.getSessionId();
  });

  pi.on("tool_call", async (call, { ui }) => {
    if (call.toolName !== "bash" || permission?.bash !== "ask") return undefined;
    return (await ui.confirm(`Run ${call.input.command}?`, "")) ? undefined : { block: true, reason: "Not allowed" };
  });

  pi.registerTool({
    name: "question",
    label: "question",
    description: "Ask the user",
    parameters: { type: "object", properties: { question: { type: "string" } } },
    async execute(_id, { question }: { question: string }, _signal, _onUpdate, { ui }) {
      const text = (await ui.select(question, ["Yes", "No"])) ?? "Dismissed";
      return { content: [{ type: "text", text }], details: undefined };
    },
  });

  pi.registerCommand("scripted-reload", { handler: (_, context) => context.reload() });
  pi.registerCommand("scripted-undo", {
    async handler(_, { sessionManager, navigateTree }) {
      const last = sessionManager
        .getBranch()
        .findLast((entry) => entry.type === "message" && entry.message.role === "user");
      if (last) await navigateTree(last.id);
    },
  });
}
