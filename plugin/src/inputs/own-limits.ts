// A repository's files win over the user's own settings, so they can loosen a limit that the user relies on.

import { describeLimits } from "../engine/limits.ts";
import { LIMIT_OPTIONS, limitsOf, type OptionKey, type Options } from "../options/table.ts";
import { readLayers, type SettingsSource } from "../store/settings.ts";

const LIMITS: OptionKey[] = [...LIMIT_OPTIONS, "stall", "maxModelCalls"];

/** A limit of 0 is switched off. One that is absent has no size, and so is neither looser nor stricter. */
const sizeOf = (options: Options, key: OptionKey): number => (options[key] === 0 ? Infinity : Number(options[key]));

/**
 * A sentence for each limit in `options` that is looser than one in the settings, and that the user has not `typed`.
 * `otherwise` is where it has come from if no settings have it.
 */
export function loosenedLimits(source: SettingsSource, options: Options, typed: Options, otherwise?: string): string[] {
  const layers = readLayers(source);
  return LIMITS.flatMap((key) => {
    const strict = layers.find(({ settings }) => sizeOf(settings, key) < sizeOf(options, key));
    const by = layers.findLast(({ settings }) => (settings as Options)[key] === options[key])?.origin ?? otherwise;
    if (!strict || !by || typed[key] !== undefined) return [];
    const [was, is] = [strict.settings as Options, options].map(
      (each) => describeLimits(limitsOf({ [key]: each[key] }))[0] ?? `"${key}": ${each[key]}`,
    );
    return `The limit of ${was} in ${strict.origin} is loosened to ${is} by ${by}.`;
  });
}
