import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { Refusal } from "../../basics/refusal.ts";
import { helpOfFlag } from "../../options/flags.ts";
import { schemaOf } from "../../options/schemas.ts";
import { ROWS } from "../../options/table.ts";

/** pi-loop's flags, each with the setting that it stands for. */
const FLAGS = ROWS.flatMap(([key, option]) => (option.pi ? [{ name: option.pi, key, option }] : []));

export type FlagValues = Record<string, string>;

export function registerFlags(pi: ExtensionAPI): void {
  for (const { name, option } of FLAGS) pi.registerFlag(name, { type: "string", description: helpOfFlag(option) });
}

export function givenFlags(pi: Pick<ExtensionAPI, "getFlag">): FlagValues {
  const all = FLAGS.map(({ name }) => [name, pi.getFlag(name)]);
  return Object.fromEntries(all.filter(([, text]) => text !== undefined));
}

function typed(text: string): string | number | boolean {
  if (/^(?:true|false)$/i.test(text)) return text.toLowerCase() === "true";
  return /^\d*\.?\d+$/.test(text) ? Number(text) : text;
}

/** The flags as a user would write them in a settings file. Refuses a bad value by its flag's name. */
export function optionsFrom(flags: FlagValues): Record<string, unknown> {
  const options: Record<string, unknown> = {};
  for (const { name, key, option } of FLAGS) {
    const text = flags[name];
    if (text === undefined) continue;
    options[key] = typed(text.trim());
    const [problem] = schemaOf(option).safeParse(options[key]).error?.issues ?? [];
    if (problem) throw new Refusal(`--${name} ${problem.message}, not "${text}". Start Pi again with another value.`);
  }
  return options;
}
