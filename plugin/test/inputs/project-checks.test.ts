import { expect, test } from "vitest";
import { detectLintCommands, detectTestCommand } from "../../src/inputs/project-checks.ts";
import { tempFolder } from "../support/folders.ts";

const withScripts = (scripts) => ({ "package.json": `\uFEFF${JSON.stringify({ scripts })}` });
const VITEST = withScripts({ test: "vitest" });
const CMAKE = { "CMakeLists.txt": "project(m C)\r\ninclude( CTest )", Makefile: "test: demo" };

test.each([
  ["npm test", { ...VITEST, Makefile: "test:" }],
  ["pnpm test", { ...VITEST, "pnpm-lock.yaml": "" }],
  ["bun run test", { ...VITEST, "bun.lock": "" }],
  ["cargo test", { ...withScripts({ test: "echo no test specified && exit 1" }), "Cargo.toml": "" }],
  ["make test", { Makefile: "all:\r\ntest: all\r\n", "go.mod": "" }],
  ["make test", { ...CMAKE, "CMakeLists.txt": "project(m C)" }],
  [expect.stringMatching(/cmake --build .ctest && ctest --test-dir .ctest/), CMAKE],
  [expect.stringMatching(/^cmake -B build .* ctest --test-dir build/), { ...CMAKE, "build/CMakeCache.txt": "" }],
  ["go test ./...", { Makefile: "test := 1\n", "go.mod": "" }],
  ["uv run pytest", { "pyproject.toml": "[tool.pytest.ini_options]", "uv.lock": "" }],
  [undefined, { "pyproject.toml": "[project]", "package.json": "{}" }],
])("the test command is %s", (command, files) => {
  expect(detectTestCommand(tempFolder(files))).toEqual(command);
});

test.each([
  [["npm run lint", "npm run typecheck"], withScripts({ lint: "eslint .", typecheck: "tsc", "type-check": "tsc" })],
  [["yarn run check-types"], { ...withScripts({ lint: "eslint --fix .", "check-types": "tsc" }), "yarn.lock": "" }],
  [[], withScripts({ pretest: "npm run lint", test: "mocha", lint: "eslint ." })],
  [["make lint"], { Makefile: "lint:\r\n\tgolangci-lint run\r\nfmt:\r\n\tgofmt -w .", "go.mod": "" }],
  [["go vet ./..."], { Makefile: "lint:\n\tgofmt -w .", "go.mod": "" }],
  [
    ["uv run ruff check --no-fix", "uv run mypy"],
    { "pyproject.toml": '[tool.ruff.lint]\n[tool.mypy]\nstrict = true\nfiles = ["src"]', "uv.lock": "" },
  ],
  [["mypy ."], { "pyproject.toml": '[tool.mypy]\n[tool.other]\nfiles = ["src"]' }],
  [["cargo clippy"], { "Cargo.toml": "[workspace.lints.clippy]" }],
  [[], { "Cargo.toml": "[package]" }],
])("the lint and type checks are %j", (commands, files) => {
  expect(detectLintCommands(tempFolder(files))).toEqual(commands);
});
