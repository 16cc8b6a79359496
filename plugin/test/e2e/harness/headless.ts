import type { Driver } from "./driver.ts";
import type { Host } from "./host.ts";
import type { Project } from "./project.ts";

/** An agent that only `auto-loop run --host` drives. A `Host` gives it a throwaway home and a scripted model. */
export interface Headless extends Pick<Driver, "projectFolder" | "dialect"> {
  name: "claude" | "codex" | "acp" | "pi";
  /** A value for `--model`, and the model that its requests then name. */
  otherModel: { typed: string; requested: string };
  /** A shell command for which the agent asks permission. Absent where it never asks. */
  needsPermission?: string;
  homeFiles?: Driver["homeFiles"];
  projectFiles?: Driver["projectFiles"];
  /** The command that starts the pinned agent, and what points it at the project's scripted model. */
  prepare(host: Host, project: Project): { command: string; env: Record<string, string> };
}

export const quoted = (...words: string[]): string => words.map((word) => JSON.stringify(word)).join(" ");

export function driverOf({ name, projectFolder, dialect, homeFiles, projectFiles }: Headless): Driver {
  return {
    ...{ name, projectFolder, userFolder: projectFolder, capabilities: [], dialect },
    homeFiles: () => homeFiles?.([]) ?? {},
    projectFiles: projectFiles ?? (() => ({})),
    // Each run starts the agent anew.
    launch: async () => ({ close: async () => {} }) as never,
  };
}
