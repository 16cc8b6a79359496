// What the names and inputs of Claude Code's tools mean, with a terminal or without.

import type { Asked } from "../../conversation/events.ts";
import { askedIn, describePermission, type ToolQuestion } from "../common.ts";

export type Input = Partial<Record<"command" | "file_path" | "notebook_path" | "url", string>> & {
  questions?: ToolQuestion[];
};

export const QUESTION_TOOL = "AskUserQuestion";
const HARMLESS_TOOLS = ["Read", "Grep", "Glob", "Agent", "WebFetch", "WebSearch", "ToolSearch", QUESTION_TOOL];
const EDIT_TOOLS = ["Edit", "Write", "NotebookEdit"];

export const mayWrite = (name: string): boolean => !HARMLESS_TOOLS.includes(name);

export function editedBy(name: string, { file_path, notebook_path }: Input): string[] {
  return EDIT_TOOLS.includes(name) ? [`${file_path ?? notebook_path}`] : [];
}

/** What a call waits for, if the user is asked about it. */
export function describeRequest(name: string, { command, file_path, notebook_path, url, questions }: Input): Asked {
  if (name === QUESTION_TOOL) return askedIn(questions ?? []);
  return { what: describePermission(name, [command ?? file_path ?? notebook_path ?? url ?? ""]) };
}
