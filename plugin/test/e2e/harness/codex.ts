import { readdirSync } from "node:fs";
import { basename, join } from "node:path";
import { Folder } from "./folder.ts";
import { type Headless, quoted } from "./headless.ts";
import type { Host } from "./host.ts";
import { installed } from "./installs.ts";
import { CONTEXT_LIMIT } from "./model.ts";
import type { Project } from "./project.ts";

const { platform, arch } = process;

/** The program itself. The package's own command is a Node script that only starts it. */
export function codexProgram(): string {
  const vendor = join(installed("@openai/codex"), `@openai/codex-${platform}-${arch}`, "vendor");
  return join(vendor, readdirSync(vendor)[0] ?? "", "bin", platform === "win32" ? "codex.exe" : "codex");
}

/** Each project has its own, since a project's settings can't name a provider. */
export function codexHome(host: Host, project: Project): Folder {
  return new Folder(host.home.path(`codex-${basename(project.directory)}`));
}

/** Points Codex at the project's model. The provider comes last in config.toml, so that a case can add to it. */
export function codexEnv(host: Host, project: Project): Record<string, string> {
  const home = codexHome(host, project);
  const settings = [
    'model = "main"',
    'model_provider = "scripted"',
    `model_context_window = ${CONTEXT_LIMIT}`,
    "check_for_update_on_startup = false",
    "analytics.enabled = false",
    "feedback.enabled = false",
    "features = { apps = false, plugins = false, remote_plugin = false, daemon_auto_start = false }",
    "[model_providers.scripted]",
    'name = "Scripted"',
    `base_url = "${project.modelUrl}"`,
    'wire_api = "responses"',
    'env_key = "SCRIPTED_KEY"',
    "request_max_retries = 0",
    "stream_max_retries = 1",
  ];
  home.writeAll({ "config.toml": settings.join("\n") });
  return { CODEX_HOME: home.directory, SCRIPTED_KEY: "dummy" };
}

function lacks(what: string): never {
  throw new Error(`Codex has no tool to ${what}`);
}

/** Its sandbox keeps `.git` read-only, so this takes the user's leave. */
const ESCALATED = "git tag allowed";

export const headlessCodex: Headless = {
  name: "codex",
  projectFolder: ".codex",
  dialect: {
    shell: (cmd) => ({
      name: "exec_command",
      args: { cmd, ...(cmd === ESCALATED && { sandbox_permissions: "require_escalated", justification: "To tag" }) },
    }),
    write: ({ path, content }) => ({
      name: "exec_command",
      args: { cmd: `apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: ${path}\n+${content}\n*** End Patch\nEOF` },
    }),
    read: () => lacks("read"),
    subagent: (message) => ({ name: "multi_agent_v1.spawn_agent", args: { message } }),
    question: () => lacks("ask outside plan mode"),
  },
  otherModel: { typed: "other", requested: "other" },
  needsPermission: ESCALATED,
  // A first commit needs a file.
  projectFiles: () => ({ "README.md": "" }),
  prepare: (host, project) => ({ command: quoted(codexProgram()), env: codexEnv(host, project) }),
};
