import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { Refusal } from "../../basics/refusal.ts";
import { type SettingsLayer, settingsSchema } from "../../options/schemas.ts";

/** pi-loop's flags, each with the setting that it stands for. */
const FLAGS: Record<string, [setting: keyof SettingsLayer, description: string]> = {
  "loop-max": ["maxLoops", "Scheduled loops in one conversation, at most"],
  "loop-default-interval": ["defaultInterval", "Interval of a bare /loop, such as 10m"],
  "loop-expiry-days": ["expiryDays", "Days that a scheduled loop lasts"],
  "loop-self-min": ["selfPacedMin", "Shortest delay of a self-paced loop"],
  "loop-self-max": ["selfPacedMax", "Longest delay of a self-paced loop"],
  "loop-watch-interval": ["watchInterval", "Time between two looks at a watched file"],
  "loop-watch-dir-interval": ["watchFolderInterval", "Time between two looks at a watched folder"],
  "loop-file-max-kb": ["contentsMaxKb", "KB of a file or a command's output that go into a prompt"],
  "loop-cmd-timeout": ["cmdTimeout", "Time that a --cmd command may take"],
  "loop-steer-hint": ["steerHint", "true: remind the agent of NEXT: and LOOP: in each scheduled prompt"],
};

export type FlagValues = Record<string, string>;

export function registerFlags(pi: ExtensionAPI): void {
  for (const [name, [, description]] of Object.entries(FLAGS)) pi.registerFlag(name, { type: "string", description });
}

export function givenFlags(pi: Pick<ExtensionAPI, "getFlag">): FlagValues {
  const all = Object.keys(FLAGS).map((name) => [name, pi.getFlag(name)]);
  return Object.fromEntries(all.filter(([, text]) => text !== undefined));
}

function typed(text: string): string | number | boolean {
  if (/^(?:true|false)$/i.test(text)) return text.toLowerCase() === "true";
  return /^\d*\.?\d+$/.test(text) ? Number(text) : text;
}

/** The flags as a user would write them in a settings file. Refuses a bad value by its flag's name. */
export function optionsFrom(flags: FlagValues): Record<string, unknown> {
  const options: Record<string, unknown> = {};
  for (const [name, [setting]] of Object.entries(FLAGS)) {
    const text = flags[name];
    if (text === undefined) continue;
    options[setting] = typed(text.trim());
    const [problem] = settingsSchema.shape[setting].safeParse(options[setting]).error?.issues ?? [];
    if (problem) throw new Refusal(`--${name} ${problem.message}, not "${text}". Start Pi again with another value.`);
  }
  return options;
}
