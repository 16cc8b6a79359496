// The values of `--fallback` and `--escalate`.

import { Refusal } from "../basics/refusal.ts";
import type { Options } from "./table.ts";

export interface NamedModel {
  /** Absent for the loop's own. */
  host?: "opencode" | "claude" | "codex" | "pi" | "acp";
  /** Absent for that host's default. */
  model?: string;
  /** An ACP agent is named by the command that starts it. */
  command?: string;
}

/** Only a host's name counts before a colon, as a model may have one too: `ollama/qwen3:8b`. */
export function readModel(typed: string): NamedModel {
  const [, host, rest] = typed.trim().match(/^(opencode|claude|codex|pi|acp)(?::\s*(.*))?$/is) ?? [];
  const named = host?.toLowerCase() as NamedModel["host"];
  if (!named) return { model: typed.trim() };
  if (named !== "acp") return { host: named, model: rest || undefined };
  if (!rest) throw new Refusal('An ACP agent needs the command that starts it, as in "acp:gemini --acp".');
  return { host: named, command: rest };
}

export function otherModelsOf({ fallback = [], escalate = [] }: Options): string[] {
  return [...new Set([...fallback, ...escalate])];
}
