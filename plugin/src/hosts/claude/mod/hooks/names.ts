// What things are called in Claude Code.

/** Claude Code has a /loop of its own. */
const LOOP = "loop-run";

export const TOOL_PREFIX = "mcp__auto-loop__";
/** Where the user types: in the terminal, or through Remote Control. */
export const USERS = ["composer", "bridge"];

export const commandName = (page: string): string => (page === "loop" ? LOOP : page);

/** Has a notice or a help page name the command that is ours here. */
export function withOurNames(text: string): string {
  return text.replace(/(?<=^|[\s("`])\/loop(?![\w/-]|\.\w)/g, `/${LOOP}`);
}
