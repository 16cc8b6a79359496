import { withItsParts } from "../basics/command-parts.ts";
import type { Notice, Usage } from "../runtime/host.ts";
import { fitsRule, splitModel } from "./common.ts";

// What OpenCode 1 and 2 have in common.

const READING_TOOLS = ["read", "grep", "glob"];

export const REVIEW_TITLE = "Auto Loop review";

/** A permission. The last rule that matches holds. */
export type PermissionRule = readonly [tool: string, pattern: string, verdict: "allow" | "ask" | "deny"];

const fits = (text: string, pattern: string): boolean => fitsRule(text, pattern, { anyCharacter: true });

function verdictOn(rules: PermissionRule[], tool: string, subject: string): PermissionRule[2] | undefined {
  return rules.findLast(([name, pattern]) => fits(tool, name) && fits(subject, pattern))?.[2];
}

/** For each of these tools, the patterns that are set to "ask" and that no later rule overrides. */
export function askedAmong(rules: PermissionRule[], tools: string[]): string[] {
  return tools.flatMap((tool) => {
    const patterns = new Set(
      rules.flatMap(([name, pattern, verdict]) => (verdict === "ask" && fits(tool, name) ? pattern : [])),
    );
    const asked = [...patterns].filter((pattern) => verdictOn(rules, tool, pattern) === "ask");
    return asked.includes("*") ? tool : asked.map((pattern) => `${tool} ${pattern}`);
  });
}

export const REVIEWER_RULES: PermissionRule[] = [
  ["*", "*", "deny"],
  ...READING_TOOLS.map((tool) => [tool, "*", "allow"] as const),
  ["read", "*.env", "deny"],
  ["read", "*.env.*", "deny"],
];

const HARMLESS_TOOLS = new Set([
  ...READING_TOOLS,
  ...["list", "question", "skill", "task", "subagent", "todowrite", "todoread", "webfetch", "websearch"],
  ...["auto-loop", "cancel-auto-loop"],
]);

export function mayWrite(tool: string): boolean {
  return !HARMLESS_TOOLS.has(tool);
}

/** The paths that one of the host's edit tools wrote. */
export function editedBy(tool: string, input: unknown): string[] {
  const { filePath, path, patchText } = (input ?? {}) as Record<string, string | undefined>;
  if (["edit", "write", "multiedit"].includes(tool)) return [filePath ?? path ?? []].flat();
  const headers = patchText?.matchAll(/^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$/gm) ?? [];
  return [...headers].map(([, file = ""]) => file.trim());
}

interface Tokens {
  input: number;
  output: number;
  reasoning: number;
  cache: { read: number; write: number };
}

export function usageOf({ tokens, cost = 0 }: { tokens?: Tokens; cost?: number }): Usage {
  const { input = 0, output = 0, reasoning = 0, cache } = tokens ?? {};
  return { tokens: input + output + reasoning + (cache?.read ?? 0) + (cache?.write ?? 0), cost };
}

/** Long enough to read. */
export function toastDuration({ text, weight }: Pick<Notice, "text" | "weight">): number {
  return weight === "routine" ? 3000 : Math.min(5000 + text.length * 40, 40_000);
}

/** `opencode run` exits after one turn, or takes a command for plain text. Either would look like success. */
export const HEADLESS_REFUSAL = 'A loop does not run under "opencode run". Use: auto-loop run "<task>"';

export function isLoopCommandText(text: string): boolean {
  return /^"?\/(?:auto-loop|chronoloop|loop)(?:\s|"?$)/.test(text);
}

/** These belong to the terminal, where no plugin can type. */
const TERMINAL_COMMANDS =
  "compact summarize new clear undo redo share unshare exit quit models agents sessions themes help export editor connect".split(
    " ",
  );

/** Skills are commands here, under their plain name. */
export function hostCommandName(name: string): string {
  return name.replace(/^skill:/, "");
}

export function lookUpCommand(name: string, known: string[]): "runnable" | "out-of-reach" | "unknown" {
  if (known.includes(hostCommandName(name))) return "runnable";
  return TERMINAL_COMMANDS.includes(name) ? "out-of-reach" : "unknown";
}

/** As `provider/model#variant`. */
export function withVariant(providerID: string, modelID: string, variant: string | undefined): string {
  return `${providerID}/${modelID}${variant ? `#${variant}` : ""}`;
}

export function splitVariant(named: string): { providerID: string; modelID: string; variant?: string } {
  const [model = "", variant] = named.split("#");
  return { ...splitModel(model), variant };
}

export function allowsCommand(rules: PermissionRule[], shell: string, command: string): boolean {
  return withItsParts(command).every((part) => verdictOn(rules, shell, part) === "allow");
}
