import { join } from "node:path";
import { type Headless, quoted } from "./headless.ts";
import type { Host } from "./host.ts";
import { installed } from "./installs.ts";
import type { Project } from "./project.ts";
import type { Reply } from "./script.ts";

const { platform, arch } = process;

const SWITCHES = [
  "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
  "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL",
  "DISABLE_AUTOUPDATER",
  "DISABLE_ERROR_REPORTING",
  "DISABLE_TELEMETRY",
];

/** Claude Code prices a call by the model's name, so these are names that it knows. */
export const CLAUDE_MODELS = { main: "claude-sonnet-4-5", other: "claude-haiku-4-5" };

/** The pinned program. Only an install script would copy it out of its platform's package. */
export function claudeProgram(): string {
  const name = platform === "win32" ? "claude.exe" : "claude";
  return join(installed("@anthropic-ai/claude-code"), `@anthropic-ai/claude-code-${platform}-${arch}`, name);
}

/** The whole environment of a Claude Code that knows only the throwaway home and the project's scripted model. */
export function claudeEnv(host: Host, project: Project): Record<string, string> {
  return {
    ...host.env,
    ...Object.fromEntries(SWITCHES.map((name) => [name, "1"])),
    CLAUDE_CONFIG_DIR: host.home.path(".claude"),
    ANTHROPIC_BASE_URL: project.modelUrl.replace(/\/v1$/, ""),
    ANTHROPIC_API_KEY: "dummy",
    ANTHROPIC_MODEL: CLAUDE_MODELS.main,
    CLAUDE_CODE_MAX_RETRIES: "1",
  };
}

const question = (question: string): object => ({
  ...{ question, header: "Question", multiSelect: false },
  options: ["Yes", "No"].map((label) => ({ label, description: label })),
});

export const inBackground = (command: string): Reply => ({
  tools: [{ name: "Bash", args: { command, run_in_background: true } }],
});

/** A subscription's five-hour window is used up until this second. */
export function spentUntil(reset: number): Reply {
  const limit = {
    status: "rejected",
    "representative-claim": "five_hour",
    reset,
    "5h-utilization": 1,
    "5h-reset": reset,
  };
  const headers = Object.entries(limit).map(([name, value]) => [`anthropic-ratelimit-unified-${name}`, `${value}`]);
  return { error: { status: 429, headers: Object.fromEntries(headers) } };
}

export const headlessClaude: Headless = {
  name: "claude",
  projectFolder: ".claude",
  dialect: {
    shell: (command) => ({ name: "Bash", args: { command } }),
    write: ({ path, content }) => ({ name: "Write", args: { file_path: path, content } }),
    read: (path) => ({ name: "Read", args: { file_path: path } }),
    subagent: (prompt) => ({ name: "Agent", args: { description: "Help", prompt, subagent_type: "general-purpose" } }),
    question: (text) => ({ name: "AskUserQuestion", args: { questions: [question(text)] } }),
  },
  otherModel: { typed: CLAUDE_MODELS.other, requested: CLAUDE_MODELS.other },
  // Git makes no first commit of an empty folder.
  projectFiles: () => ({ "README.md": "" }),
  needsPermission: "touch asked",
  prepare: (host, project) => ({ command: quoted(claudeProgram()), env: claudeEnv(host, project) }),
};
