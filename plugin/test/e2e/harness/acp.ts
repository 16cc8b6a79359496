import { join } from "node:path";
import { codexEnv, codexProgram, headlessCodex } from "./codex.ts";
import { type Headless, quoted } from "./headless.ts";
import { installed, laterNode, PROGRAMS } from "./installs.ts";
import { HOME_CONFIG, projectFiles } from "./opencode.ts";

const ADAPTER = "@agentclientprotocol/codex-acp";

const adapter = (): string => quoted(laterNode(), join(installed(ADAPTER), ADAPTER, "dist/index.js"));

const HIDE = `let rest = ""; process.stdin.setEncoding("utf8").on("data", (text) => {
  const lines = (rest + text).split("\\n");
  rest = lines.pop();
  for (const line of lines)
    console.log(JSON.stringify(JSON.parse(line), (key, value) => (process.argv.includes(key) ? undefined : value)));
})`;

/** Starts the real agent with these fields left out of all that it says, as by an agent that has no such feature. */
export function lacking(...fields: string[]): string {
  return `${adapter()} | ${quoted(process.execPath)} -e '${HIDE}' ${fields.join(" ")}`;
}

/** Codex's own adapter, on the pinned Codex. */
export const headlessAcp: Headless = {
  ...headlessCodex,
  name: "acp",
  projectFolder: ".acp",
  // It takes only the models that Codex knows.
  otherModel: { typed: "gpt-5.5", requested: "gpt-5.5" },
  prepare: (host, project) => ({
    command: adapter(),
    // In its default mode a model answers the requests for permission.
    env: { ...codexEnv(host, project), CODEX_PATH: codexProgram(), INITIAL_AGENT_MODE: "workspace-write" },
  }),
};

/** A second agent, which names its costs and has no read-only mode. Gives the command that starts it. */
export function openCodeAcp(modelUrl: string): string {
  const config = JSON.stringify(JSON.parse(projectFiles(modelUrl, HOME_CONFIG)["opencode.json"] ?? ""));
  return `OPENCODE_CONFIG_CONTENT='${config}' ${quoted(...PROGRAMS.opencode1())} acp`;
}
