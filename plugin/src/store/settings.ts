import { join } from "node:path";
import { pick } from "../basics/collections.ts";
import { MB } from "../basics/quantities.ts";
import { type SettingsLayer, settingsSchema } from "../options/schemas.ts";
import { DEFAULTS, keysIn, keysWhere, type Settings } from "../options/table.ts";
import { parseJson, validate } from "../options/validate.ts";
import { type Layout, settingsFolders, userFolders } from "../system/paths.ts";
import { readText } from "../system/text.ts";

export interface SettingsSource extends Layout {
  options?: unknown;
}

interface Layer {
  origin: string;
  settings: SettingsLayer;
  /** It is the user's own, and can't have come with a repository. */
  isOwn?: boolean;
}

export function readJsonFile(path: string): unknown {
  const text = readText(path, MB);
  return text === undefined ? undefined : parseJson(text, path);
}

/** Weakest first. A broken layer is refused, never skipped: it may hold a limit. */
export function readLayers(source: SettingsSource): Layer[] {
  const layer = (origin: string, data: unknown): Layer => ({
    origin,
    settings: validate(settingsSchema, data ?? {}, origin),
  });
  const file = (path: string): Layer => layer(path, readJsonFile(path));
  return [
    ...userFolders(source)
      .toReversed()
      .flatMap((folder) => [join(folder, "agent-loop", "config.json"), join(folder, "auto-loop.json")])
      .map((path) => ({ ...file(path), isOwn: true })),
    layer("the plugin's options", source.options),
    ...settingsFolders(source)
      .toReversed()
      .map((folder) => file(join(folder, "auto-loop.json"))),
  ];
}

const OWN_ONLY = keysWhere(({ ownOnly }) => ownOnly);

/** A sentence for each setting that does not count where it stands. */
export function ignoredSettings(source: SettingsSource): string[] {
  return readLayers(source).flatMap(({ origin, settings, isOwn }) =>
    OWN_ONLY.filter((key) => !isOwn && settings[key]).map(
      (key) => `"${key}" in ${origin} is ignored. It counts only in ${join(source.userFolder, "auto-loop.json")}.`,
    ),
  );
}

export function readSettings(source: SettingsSource): Settings {
  const layers = readLayers(source).map(({ settings, isOwn }) =>
    pick(
      settings,
      keysIn("settings").filter((key) => isOwn || !OWN_ONLY.includes(key)),
    ),
  );
  return Object.assign({}, DEFAULTS, ...layers);
}
