import { dirname, isAbsolute, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { Refusal } from "../../basics/refusal.ts";
import { PLUGIN_ID } from "../../hosts/common.ts";
import { textAt } from "./changes.ts";
import type { PluginEntry } from "./config.ts";

/** A git URL, as people copy one, in the form that both hosts install from. */
export function gitSpec(typed: string): string {
  const url = typed
    .trim()
    .replace(/^github:/, "https://github.com/")
    .replace(/^([\w.-]+@[\w.-]+):\/?/, "ssh://$1/")
    .replace(/^(?=(?:https?|ssh|file):\/\/)/, "git+");
  if (!/^git(?:\+(?:https?|ssh|file))?:\/\/\S+$/.test(url) || !URL.canParse(url))
    throw new Refusal(`--from needs a git URL, such as https://example.com/team/auto-loop.git#v1, not "${typed}".`);
  if (new URL(url).password)
    throw new Refusal("That URL holds a password, which would be saved in the config. Leave it to git's credentials.");
  return `${PLUGIN_ID}@${url}`;
}

/** The folder or file that an entry names, unless it names something to download. */
export function localPath({ spec, file }: PluginEntry): string | undefined {
  if (spec.startsWith("file:///")) return fileURLToPath(spec);
  return spec.startsWith(".") || isAbsolute(spec) ? resolve(dirname(file.path), spec) : undefined;
}

/** Whether an entry names this plugin: a copy, a checkout, a tarball or a git URL. The bare name is someone else's. */
export function isOurs(entry: PluginEntry): boolean {
  const path = localPath(entry);
  if (!path || path.endsWith(".tgz"))
    return /^auto-loop@(?:git[+:]|file:)|[/:]auto-loop(?:\.git|-[\d.]+\.tgz)?(?:#.*)?$/.test(
      entry.spec.replace(/^@.*/, ""),
    );
  if (/[\\/]auto-loop[\\/]plugin$/.test(path)) return true;
  return /"name":\s*"auto-loop"/.test(textAt(join(path, "package.json")) ?? "");
}
