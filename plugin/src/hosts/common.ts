export const PLUGIN_ID = "auto-loop";

export function describePermission(action: string, resources: readonly string[]): string {
  return `your permission (${`${action} ${resources.join(", ")}`.trim().slice(0, 200)})`;
}

export function describeQuestion(question = ""): string {
  return `your answer (${question.slice(0, 200)})`;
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
