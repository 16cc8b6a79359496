import type { Plugin } from "@opencode/plugin";
import type { PluginModule } from "@opencode-ai/plugin";

// The adapters are imported by their names in package.json. OpenCode 2 follows every relative import at start-up, and
// parses and watches all that it reaches.
const plugin: Plugin.Plugin & PluginModule = {
  id: "auto-loop",
  server: async (input, options) => (await import("#opencode1")).server(input, options),
  // OpenCode 1 calls this too, with a context that has no sessions.
  setup: async (context) =>
    typeof context.session?.hook === "function" ? (await import("#opencode2")).setup(context) : undefined,
};

export default plugin;
