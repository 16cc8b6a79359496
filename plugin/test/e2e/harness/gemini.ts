import { join } from "node:path";
import { type Headless, quoted } from "./headless.ts";
import { installed } from "./installs.ts";

const PACKAGE = "@google/gemini-cli";
const MODELS = { main: "gemini-2.5-pro", other: "gemini-3.8-flash" };

const SETTINGS = {
  general: { enableAutoUpdate: false, enableAutoUpdateNotification: false, maxAttempts: 1 },
  privacy: { usageStatisticsEnabled: false },
  telemetry: { enabled: false },
  security: { auth: { selectedType: "gemini-api-key" }, folderTrust: { enabled: false } },
  // A context then stays full, as when its summary has failed.
  model: { compressionThreshold: 100 },
  // It would download its own.
  tools: { useRipgrep: false },
};

function lacks(what: string): never {
  throw new Error(`No case has Gemini CLI ${what}`);
}

export const headlessGemini: Headless = {
  name: "acp",
  projectFolder: ".acp",
  dialect: {
    shell: (command) => ({ name: "run_shell_command", args: { command } }),
    write: ({ path, content }) => ({ name: "write_file", args: { file_path: path, content } }),
    read: (path) => ({ name: "read_file", args: { file_path: path } }),
    subagent: () => lacks("delegate"),
    question: () => lacks("ask"),
  },
  otherModel: { typed: MODELS.other, requested: MODELS.other },
  needsPermission: "touch asked",
  homeFiles: () => ({ ".gemini/settings.json": JSON.stringify(SETTINGS) }),
  // A first commit needs a file.
  projectFiles: () => ({ "README.md": "" }),
  prepare: (_, project) => ({
    command: `${quoted(process.execPath, join(installed(PACKAGE), PACKAGE, "bundle/gemini.js"))} --acp`,
    env: {
      GEMINI_API_KEY: "dummy",
      GOOGLE_GEMINI_BASE_URL: project.modelUrl.replace(/\/v1$/, ""),
      // With no model named, another model call would choose one for each prompt.
      GEMINI_MODEL: MODELS.main,
      GEMINI_CLI_NO_RELAUNCH: "1",
    },
  }),
};
