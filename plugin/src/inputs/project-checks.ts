// The checks that a project has of its own, by the files at its root.

import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { scriptsOf } from "../proofs/tests/shared.ts";

/** A file, the command that it suggests, and what it has to hold. The first that fits wins. */
type Sign = [file: string, command: string, holds?: RegExp];

const PACKAGE_MANAGERS: Sign[] = [
  ["package.json", "pnpm", /"packageManager":\s*"pnpm@/],
  ["package.json", "yarn", /"packageManager":\s*"yarn@/],
  ["pnpm-lock.yaml", "pnpm"],
  ["yarn.lock", "yarn"],
  ["bun.lock", "bun"],
  ["bun.lockb", "bun"],
];

const PYTHON_RUNNERS: Sign[] = [
  ["uv.lock", "uv run "],
  ["poetry.lock", "poetry run "],
];

const HAS_CTEST = /\b(enable_testing *\(|include *\( *CTest)/i;
const ctestIn = (folder: string): string =>
  `cmake -B ${folder} && cmake --build ${folder} && ctest --test-dir ${folder} --output-on-failure`;
/** Where the user has no build folder, one that git ignores by itself. */
const IN_OWN_FOLDER = `mkdir -p .ctest && echo '*' > .ctest/.gitignore && ${ctestIn(".ctest")}`;

const TEST_COMMANDS: Sign[] = [
  // Before the Makefile, whose `test` is then often a demo.
  ["CMakeLists.txt", IN_OWN_FOLDER, HAS_CTEST],
  ["Makefile", "make test", /^test\s*:(?!=)/m],
  ["deno.json", "deno task test", /"tasks":\s*\{[^}]*"test":/],
  ["deno.json", "deno test"],
  ["Cargo.toml", "cargo test"],
  ["go.mod", "go test ./..."],
  ["pytest.ini", "pytest"],
  ["conftest.py", "pytest"],
  ...["pyproject.toml", "setup.cfg", "tox.ini", "requirements.txt", "requirements-dev.txt"].map(
    (file): Sign => [file, "pytest", /\bpytest\b/],
  ),
  ["gradlew", "./gradlew test"],
  ["mvnw", "./mvnw test"],
  ["pom.xml", "mvn test"],
  [".rspec", "bundle exec rspec"],
  ["mix.exs", "mix test"],
  ["composer.json", "composer test", /"scripts":\s*\{[^}]*"test":/],
  ["Package.swift", "swift test"],
];

const LINT_SCRIPTS = [["lint"], ["typecheck", "type-check", "check-types", "check:types", "test:types"]];
const REWRITES = /\s(--(fix|write|apply)\b|-w\b)/;

const PYTHON_LINTERS: Sign[][] = [
  [
    ["ruff.toml", "ruff check --no-fix"],
    [".ruff.toml", "ruff check --no-fix"],
    ["pyproject.toml", "ruff check --no-fix", /^\[tool\.ruff\b/m],
    [".flake8", "flake8"],
  ],
  [
    ["pyproject.toml", "mypy", /^\[tool\.mypy\](?:\r?\n(?!\[).*)*?\r?\n(files|packages)\b/m],
    ["pyproject.toml", "mypy .", /^\[tool\.mypy\]/m],
    ["mypy.ini", "mypy ."],
  ],
];

const OTHER_LINTERS: Sign[] = [
  ["go.mod", "go vet ./..."],
  ["clippy.toml", "cargo clippy -- -D warnings"],
  [".clippy.toml", "cargo clippy -- -D warnings"],
  ["Cargo.toml", "cargo clippy", /^\[(workspace\.)?lints\.clippy\]/m],
];

const textOf = (root: string, file: string): string =>
  existsSync(join(root, file)) ? readFileSync(join(root, file), "utf8") : "";

function firstFit(root: string, signs: Sign[]): string | undefined {
  return signs.find(([file, , holds]) => (holds ? holds.test(textOf(root, file)) : existsSync(join(root, file))))?.[1];
}

/** Plain `bun test` is Bun's own runner, not the script. */
const scriptCommand = (root: string, name: string): string =>
  `${firstFit(root, PACKAGE_MANAGERS) ?? "npm"} run ${name}`.replace(/^(?!bun)(\w+) run test$/, "$1 test");

const pythonCommand = (root: string, command: string): string => `${firstFit(root, PYTHON_RUNNERS) ?? ""}${command}`;

export function detectTestCommand(root: string): string | undefined {
  if (scriptsOf(textOf(root, "package.json")).get("test")?.trim()) return scriptCommand(root, "test");
  const command = firstFit(root, TEST_COMMANDS);
  if (command === IN_OWN_FOLDER && existsSync(join(root, "build", "CMakeCache.txt"))) return ctestIn("build");
  return command === "pytest" ? pythonCommand(root, command) : command;
}

/** The lint and type checks that only look, and that the test script does not run already. */
export function detectLintCommands(root: string): string[] {
  const scripts = scriptsOf(textOf(root, "package.json"));
  const inTests = ["pretest", "test", "posttest"].flatMap((name) => scripts.get(name)?.split(/[\s;&]+/) ?? []);
  const fromScripts = LINT_SCRIPTS.flatMap((names) => {
    const name = names.find((each) => scripts.has(each) && !REWRITES.test(scripts.get(each) ?? ""));
    return name && !inTests.includes(name) ? scriptCommand(root, name) : [];
  });
  const recipe = /^lint\s*:(?!=).*(\r?\n\t.*)*/m.exec(textOf(root, "Makefile"))?.[0];
  if (fromScripts.length > 0) return fromScripts;
  if (recipe && !REWRITES.test(recipe)) return ["make lint"];
  const ofPython = PYTHON_LINTERS.flatMap((signs) => firstFit(root, signs) ?? []);
  return [...ofPython.map((command) => pythonCommand(root, command)), ...[firstFit(root, OTHER_LINTERS) ?? []].flat()];
}
