import { posix } from "node:path";
import picomatch from "picomatch";
import { isWithin } from "../paths.ts";
import { operands } from "./shell.ts";
import { type Origin, pathNamed, type Trail } from "./trail.ts";

/** A runner's command, and the files that it picks up in a folder unless told otherwise. */
const DEFAULTS: [command: RegExp, files: RegExp, folder?: string][] = [
  [/^vitest /, /\.(test|spec)\.[cm]?[jt]sx?$/],
  [/^jest /, /(__tests__\/.*|(^|[./])(test|spec))\.[cm]?[jt]sx?$/],
  [/^_?mocha /, /^[^/]*\.[cm]?[jt]sx?$/, "test"],
  [/^(node|tsx) (.* )?--test /, /\.[cm]?[jt]sx?$/],
  [/^py\.?test /, /(^|\/)(test_[^/]*|[^/]*_test)\.py$/],
  [/^go test /, /_test\.go$/],
  [/^rspec /, /_spec\.rb$/, "spec"],
  [/^mvnw? /, /src\/test\/(java|kotlin)\/(.*\/)?(Test\w*|\w*(Tests?|TestCase|IT))\.\w+$/],
];
const OWN_PATTERN = /\b(testMatch|testRegex|includes?|recursive|python_files|pattern|default-path)\b|\bspec"?[:=]/;
const TAKES_VALUE = /^(-[ckmpr]|--(config|cov|require|import|loader|ignore|exclude|file|deselect|[\w-]*reporter))$/;
const TEST_PATHS = /\btestpaths\s*=\s*(\[[^\]]*|.*(\n[ \t].*)*)/;

/** Notes which files a command collects. Call it once the runner's settings are on the trail. */
export function followCollection(trail: Trail, program: string, args: string[], origin: Origin): void {
  const command = `${[program, ...args].join(" ")} `;
  const [, files, home = "."] = DEFAULTS.find(([pattern]) => pattern.test(command)) ?? [];
  if (!files) return;
  const settings = [...trail.parts.values()]
    .filter(({ automatic, callers }) => automatic && callers.includes(origin.caller))
    .flatMap(({ excerpt }) => excerpt)
    .join("\n");
  // With a pattern of the project's own, any name may be right.
  const hasOwnPattern = OWN_PATTERN.test(command + settings) || args.includes("--config");
  const isPath = (path: string): boolean => path.includes("*") || trail.project.paths.some((p) => isWithin(p, path));
  const placesIn = (words: string[]): string[] =>
    words.map((word) => pathNamed(word.replace(/\/\.\.\.$|::.*/, ""), origin)).filter(isPath);
  const named = placesIn(operands(program === "go" ? args.slice(1) : args, TAKES_VALUE));
  const configured = /^py/.test(program) ? placesIn(TEST_PATHS.exec(settings)?.[1]?.match(/[\w./-]+/g) ?? []) : [];
  const places = [named, configured].find((list) => list.length > 0) ?? [pathNamed(hasOwnPattern ? "." : home, origin)];
  for (const place of places) {
    const fits = (path: string): boolean => hasOwnPattern || files.test(posix.relative(place, path));
    trail.collectors.push((path) =>
      place.includes("*") ? picomatch.isMatch(path, place) : path === place || (isWithin(path, place) && fits(path)),
    );
  }
}
