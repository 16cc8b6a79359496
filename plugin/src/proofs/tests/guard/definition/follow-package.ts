import { posix } from "node:path";
import picomatch from "picomatch";
import { foldersUpFrom, isWithin } from "../paths.ts";
import { readJson } from "./settings.ts";
import { operands, optionValues, shellWords } from "./shell.ts";
import { type Origin, pathNamed, type Trail } from "./trail.ts";

export const PACKAGE_MANAGER = /^(npm|pnpm|yarn|bun|turbo|lerna|nx|run-[sp]|npm-run-all2?)$/;

const FOLDER_OPTION = /^(--prefix|-C|--dir|--cwd)$/;
const WORKSPACE_OPTION = /^(-w|--workspace|-F|--filter|--scope|workspace)$/;
const ALL_WORKSPACES = /^(-r|--recursive|-ws|--workspaces|workspaces|turbo|lerna|nx)$/;
const PLACEHOLDER = /^echo .{0,20}no test specified.{0,20}$/i;

/** Follows a package manager's command into the scripts that it runs. */
export async function followPackage(trail: Trail, program: string, args: string[], origin: Origin): Promise<void> {
  const own = args.includes("--") && !/^(run-|npm-run)/.test(program) ? args.slice(0, args.indexOf("--")) : args;
  const words = operands(own, new RegExp(`${FOLDER_OPTION.source}|${WORKSPACE_OPTION.source}`));
  const names = words.filter((word) => !/^(run|run-script|run-many|workspaces?|foreach)$/.test(word));
  // `bun test` is Bun's own runner, whatever the package's test script says.
  if (program === "bun" && words[0] === "test") return;
  const wanted = /^(npm|pnpm|yarn|bun)$/.test(program) ? names.slice(0, 1) : names;
  const folder = pathNamed(optionValues(own, FOLDER_OPTION)[0] ?? ".", origin);
  const chosen = optionValues(own, WORKSPACE_OPTION);
  const nearest = foldersUpFrom(folder)
    .map((up) => posix.join(up, "package.json"))
    .find((file) => trail.listed.has(file));
  const spreads = chosen.length > 0 || [program, ...own].some((word) => ALL_WORKSPACES.test(word));
  const files = trail.project.paths.filter((file) =>
    spreads ? posix.basename(file) === "package.json" && isWithin(file, folder) : file === nearest,
  );

  for (const file of files) {
    const entries = readJson((await trail.project.read(file)) ?? "");
    const home = posix.dirname(file);
    const packageName = entries.find(({ key }) => key === "name")?.value;
    // A selector that is more than a name or a path, such as `app...`, is taken to pick every package.
    const picks = (choice: string): boolean =>
      /[*![{]|\.\.\./.test(choice) || choice === packageName || isWithin(home, pathNamed(choice, origin));
    if (chosen.length > 0 && !chosen.some(picks)) continue;
    const scripts = new Map(
      entries.filter(({ key }) => key.startsWith("scripts.")).map((entry) => [entry.key.slice(8), entry]),
    );

    const followNamed = async (name: string, caller: string, automatic: boolean): Promise<void> => {
      const script = scripts.get(name);
      if (!script || PLACEHOLDER.test(script.value)) return;
      const id = `${file}#${name}`;
      const part = {
        ...script,
        id,
        file,
        automatic,
        label: `script "${name}"`,
        value: shellWords(script.value).join(" "),
      };
      if (!trail.add(part, caller)) return;
      await trail.follow(script.value, { folder: home, caller: id });
      if (automatic) return;
      for (const hook of ["pre", "post"]) await followNamed(hook + name, id, true);
    };
    for (const name of wanted) {
      const matches = /^[\w:.-]*\*{1,2}[\w:.-]*$/.test(name)
        ? [...scripts.keys()].filter((key) => picomatch.isMatch(key, name))
        : [name];
      for (const match of matches)
        await followNamed(/^(t|tst)$/.test(match) && !scripts.has(match) ? "test" : match, origin.caller, false);
    }
  }
}
