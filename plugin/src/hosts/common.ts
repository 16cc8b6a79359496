import type { Asked } from "../conversation/events.ts";

export const PLUGIN_ID = "auto-loop";

export function describePermission(action: string, resources: readonly string[]): string {
  return `your permission (${`${action} ${resources.join(", ")}`.trim().slice(0, 200)})`;
}

/** As the hosts' question tools have it. */
export interface ToolQuestion {
  question?: string;
  options?: readonly { label: string }[] | null;
}

export function askedIn(questions: readonly ToolQuestion[]): Asked {
  const inFull = ({ question = "", options }: ToolQuestion): string =>
    options?.length ? `${question} (${options.map(({ label }) => label).join(", ")})` : question;
  const [{ question: first = "" } = {}] = questions;
  return { what: `your answer (${first.slice(0, 200)})`, question: questions.map(inFull).join("\n") };
}

export function splitModel(model: string): { providerID: string; modelID: string } {
  const [providerID = "", ...rest] = model.split("/");
  return { providerID, modelID: rest.join("/") };
}

/** In a host's permission rules `*` is any text, and `npm *` also covers a bare `npm`. Some take `?` for a character. */
export function fitsRule(text: string, pattern: string, { anyCharacter = false } = {}): boolean {
  const source = pattern
    .replace(/[.+^${}()|[\]\\]/g, "\\$&")
    .replaceAll("?", anyCharacter ? "." : "\\?")
    .replaceAll("*", ".*");
  return new RegExp(`^${source.replace(/ \.\*$/, "( .*)?")}$`, "s").test(text);
}
