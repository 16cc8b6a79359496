import { existsSync } from "node:fs";
import { applyEdits, type JSONPath, type ModificationOptions, modify } from "jsonc-parser";
import { z } from "zod";
import { parseJson, validate } from "../../options/validate.ts";
import { readJsonFile } from "../../store/settings.ts";
import { type Change, textAt, write } from "./changes.ts";

const entry = z.union([z.string(), z.tuple([z.string()], z.unknown()), z.looseObject({ package: z.string() })], {
  error: "must name a plugin",
});
const list = z.array(entry, { error: "must be a list" }).optional();
const schema = z.looseObject({ plugin: list, plugins: list });

export interface PluginEntry {
  spec: string;
  options: unknown;
  /** Where the spec stands in its file. */
  at: JSONPath;
  file: ConfigFile;
}

/** One of OpenCode's config files. An edit leaves its comments, other keys, indentation, line ends and BOM alone. */
export class ConfigFile {
  readonly path: string;
  readonly #bom: string;
  #text: string;

  /** `fresh` is what a file that does not exist yet starts as. */
  constructor(path: string, fresh: object = {}) {
    validate(schema, readJsonFile(path) ?? {}, path);
    const saved = textAt(path) ?? `${JSON.stringify(fresh, null, 2)}\n`;
    this.path = path;
    this.#bom = saved.startsWith("\uFEFF") ? "\uFEFF" : "";
    this.#text = saved.slice(this.#bom.length);
  }

  get data(): z.output<typeof schema> {
    return parseJson(this.#text, this.path) as z.output<typeof schema>;
  }

  /** Both hosts read `plugin`, and OpenCode 2 also `plugins`. */
  get plugins(): PluginEntry[] {
    return (["plugin", "plugins"] as const).flatMap((key) =>
      (this.data[key] ?? []).map((item, index): PluginEntry => {
        if (typeof item === "string") return { spec: item, options: undefined, at: [key, index], file: this };
        if (Array.isArray(item)) return { spec: item[0], options: item[1], at: [key, index, 0], file: this };
        return { spec: item.package, options: item.options, at: [key, index, "package"], file: this };
      }),
    );
  }

  /** An index of -1 appends to a list. */
  set(at: JSONPath, value: unknown): void {
    const indent = this.#text.match(/^[ \t]+(?=")/m)?.[0] ?? "  ";
    const options: ModificationOptions = {
      formattingOptions: { insertSpaces: !indent.includes("\t"), tabSize: indent.length },
    };
    // `modify` appends right behind the last value, which would carry that line's comment off to the new one.
    const { offset = 0, content = "" } = modify(this.#text, at, value, {})[0] ?? {};
    const [before, after] = [this.#text.slice(0, offset), this.#text.slice(offset)];
    const comment = (content.startsWith(",") && after.match(/^,?([ \t]*\/\/.*)/)?.[1]) || "";
    const bare = before + after.replace(comment, "");
    const edited = applyEdits(bare, modify(bare, at, value, options));
    const line = before.lastIndexOf("\n") + 1;
    this.#text = edited.slice(0, line) + edited.slice(line).replace(/$/m, () => comment);
  }

  changes(): Change[] {
    return write(this.path, this.#bom + this.#text);
  }
}

export function readConfigs(paths: string[]): ConfigFile[] {
  return paths.filter((path) => existsSync(path)).map((path) => new ConfigFile(path));
}
