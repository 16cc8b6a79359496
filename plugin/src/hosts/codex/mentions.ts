const WORD_JOINER = "\u2060";

/** Codex reads a skill into the prompt wherever a text has `$name`, even in a check's output. */
export function withoutMentions(text: string, skills: string[]): string {
  return skills.reduce((safe, name) => safe.split(`$${name}`).join(`$${WORD_JOINER}${name}`), text);
}
