import { fitsRule } from "../common.ts";

export interface Rule {
  behavior: "allow" | "ask" | "deny";
  /** Such as `Bash`, `Bash(npm test)`, `Bash(npm *)` or `Bash(npm:*)`. */
  rule: string;
  notInEffect?: boolean;
}

/** Claude Code judges each part of such a line by itself. */
const COMPOUND = /[;&|<>`$()\n]/;

function covers(rule: string, command: string): boolean {
  const pattern = rule === "Bash" ? "*" : rule.match(/^Bash\((.*)\)$/s)?.[1];
  return pattern !== undefined && fitsRule(command, pattern.replace(/:\*$/, " *"));
}

/** Whether Claude Code would surely run this shell command unasked. It can't be asked that itself. */
export function allows(rules: Rule[], mode: string, command: string): boolean {
  const matching = rules.filter(({ rule, notInEffect }) => !notInEffect && covers(rule, command));
  if (COMPOUND.test(command) || matching.some(({ behavior }) => behavior !== "allow")) return false;
  return matching.length > 0 || mode === "bypassPermissions";
}
