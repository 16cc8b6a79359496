import { clipToColumns, columnsOf } from "../../system/columns.ts";
import { plainText } from "../../system/terminal.ts";

/** What 80 columns leave beside the hosts' margins, and what their sidebars hold. */
export const LINE_WIDTH = 74;
export const SIDEBAR_WIDTH = 36;

export type Tone = "text" | "muted" | "info" | "success" | "warning" | "error";

export interface Span {
  text: string;
  tone: Tone;
}

export type Row = Span[];

/** A span, or nothing where a loop has no such thing to show. */
export type Part = Span | false | undefined;

/** Any text, made safe for a terminal and cut to one line. */
export function span(text: string, tone: Tone = "muted", width = LINE_WIDTH): Span {
  return { text: clipToColumns(plainText(text), width), tone };
}

export function widthOf(row: Row): number {
  return row.reduce((sum, { text }) => sum + columnsOf(text), 0);
}

export function joined(...parts: Part[]): Row {
  return parts.flatMap((part): Row => (part ? [{ text: " · ", tone: "muted" }, part] : [])).slice(1);
}
