import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { scriptsOf } from "../proofs/tests/shared.ts";

/** A file, what it has to hold, and the command that it suggests. The first that fits wins. */
type Sign = [file: string, command: string, holds?: RegExp];

const PACKAGE_MANAGERS: Sign[] = [
  ["package.json", "pnpm test", /"packageManager":\s*"pnpm@/],
  ["package.json", "yarn test", /"packageManager":\s*"yarn@/],
  ["pnpm-lock.yaml", "pnpm test"],
  ["yarn.lock", "yarn test"],
  // Plain `bun test` is Bun's own runner, not the script.
  ["bun.lock", "bun run test"],
  ["bun.lockb", "bun run test"],
];

const PYTHON_RUNNERS: Sign[] = [
  ["uv.lock", "uv run pytest"],
  ["poetry.lock", "poetry run pytest"],
];

const OTHERS: Sign[] = [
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

const textOf = (root: string, file: string): string =>
  existsSync(join(root, file)) ? readFileSync(join(root, file), "utf8") : "";

function firstFit(root: string, signs: Sign[]): string | undefined {
  return signs.find(([file, , holds]) => (holds ? holds.test(textOf(root, file)) : existsSync(join(root, file))))?.[1];
}

/** The command that runs the project's tests, by the files at its root. */
export function detectTestCommand(root: string): string | undefined {
  if (scriptsOf(textOf(root, "package.json")).get("test")?.trim())
    return firstFit(root, PACKAGE_MANAGERS) ?? "npm test";
  const command = firstFit(root, OTHERS);
  return command === "pytest" ? (firstFit(root, PYTHON_RUNNERS) ?? command) : command;
}
