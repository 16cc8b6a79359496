// A repository's files win over the user's own settings, so they can loosen a limit that the user relies on.

import { describeLimits } from "../engine/limits.ts";
import { LIMIT_OPTIONS, limitsOf, type Options } from "../options/table.ts";
import { readLayers, type SettingsSource } from "../store/settings.ts";

/**
 * A sentence for each limit in `options` that is looser than one in the settings, and that the user has not `typed`.
 * `otherwise` is where it has come from if no settings have it.
 */
export function loosenedLimits(source: SettingsSource, options: Options, typed: Options, otherwise?: string): string[] {
  const layers = readLayers(source);
  return LIMIT_OPTIONS.flatMap((key) => {
    const limit = Number(options[key]);
    const strict = layers.find(({ settings }) => Number((settings as Options)[key]) < limit);
    const by = layers.findLast(({ settings }) => (settings as Options)[key] === limit)?.origin ?? otherwise;
    if (!strict || !by || typed[key] !== undefined) return [];
    const [was, is] = [strict.settings as Options, options].map((each) =>
      describeLimits(limitsOf({ [key]: each[key] })),
    );
    return `The limit of ${was} in ${strict.origin} is loosened to ${is} by ${by}.`;
  });
}
