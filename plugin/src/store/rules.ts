import { join } from "node:path";
import { uniqueBy } from "../basics/collections.ts";
import { messageOf, Refusal } from "../basics/refusal.ts";
import { didYouMean } from "../basics/spelling.ts";
import { type Rule, ruleSchema } from "../options/rule.ts";
import { validate } from "../options/validate.ts";
import { namesIn, settingsFolders, userFolders } from "../system/paths.ts";
import { readJsonFile, readLayers, type SettingsSource } from "./settings.ts";

type FoundRule = { name: string; origin: string } & ({ rule: Rule } | { problem: string });

function readRule(name: string, origin: string, read: () => unknown): FoundRule {
  try {
    return { name, origin, rule: { ...validate(ruleSchema, read(), origin), name } };
  } catch (error) {
    return { name, origin, problem: messageOf(error) };
  }
}

function rulesIn(hostFolder: string): FoundRule[] {
  const folder = join(hostFolder, "agent-loop");
  return namesIn(folder).flatMap((file) => {
    const name = file.match(/^rule_(.+)\.jsonc?$/i)?.[1];
    return name ? [readRule(name, join(folder, file), () => readJsonFile(join(folder, file)))] : [];
  });
}

function inlineRules(source: SettingsSource): FoundRule[] {
  return readLayers(source)
    .toReversed()
    .flatMap(({ origin, settings }) =>
      (settings.rules ?? []).map((data, index): FoundRule => {
        const where = `${origin}, rules[${index}]`;
        const name = (data as Rule | null)?.name;
        if (typeof name === "string") return readRule(name, where, () => data);
        return { name: `rules[${index}]`, origin: where, problem: `${where}: name is missing.` };
      }),
    );
}

/** One for each name: the team's file, else an inline rule, else the user's file. */
export function listRules(source: SettingsSource): FoundRule[] {
  const all = [
    ...settingsFolders(source).flatMap(rulesIn),
    ...inlineRules(source),
    ...userFolders(source).flatMap(rulesIn),
  ];
  return uniqueBy(all, ({ name }) => name);
}

export function findRule(source: SettingsSource, name: string): Rule {
  const rules = listRules(source);
  const match = rules.find((rule) => rule.name === name);
  if (!match) {
    const names = rules.map((rule) => rule.name);
    const hint = didYouMean(name, names) || " /loop list shows the rules.";
    throw new Refusal(`There is no rule "${name}".${hint}`);
  }
  if ("problem" in match) throw new Refusal(match.problem);
  if (match.rule.enabled === false) throw new Refusal(`The rule "${name}" is disabled in ${match.origin}.`);
  return match.rule;
}
