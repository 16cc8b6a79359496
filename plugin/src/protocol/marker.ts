import { withoutReasoning } from "./lines.ts";

const COMMENT = /<!--(?:(?!<!--).)*?-->/gs;
const TRAILING_DECORATION = new Set("*_`~.! \t\r\n\u00A0");

function trimDecoration(text: string): string {
  let end = text.length;
  while (end > 0 && TRAILING_DECORATION.has(text.charAt(end - 1))) end--;
  return text.slice(0, end);
}

/** Whether a turn's replies hold a rule's marker: at the very end, or anywhere. */
export function hasMarker(replies: string[], marker: string, where: "assistant-end" | "assistant-any"): boolean {
  // Models escape brackets and underscores so that Markdown leaves them alone.
  const shown = (text: string): string => (marker.includes("<!--") ? text : text.replace(COMMENT, ""));
  const texts = replies.map((reply) => shown(withoutReasoning(reply)).replace(/\\([[\]_])/g, "$1"));
  if (where === "assistant-any") return texts.some((text) => text.includes(marker));
  const last = texts.findLast((text) => text.trim()) ?? "";
  const core = trimDecoration(marker);
  if (core === "") return last.trimEnd().endsWith(marker.trim());
  const text = trimDecoration(last);
  const joinsAWord = /^\w/.test(core) && /[\p{L}\p{N}]_?$/u.test(text.slice(-core.length - 2, -core.length));
  return text.endsWith(core) && !joinsAWord;
}
