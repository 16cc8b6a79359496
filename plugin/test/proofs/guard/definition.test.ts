import { describe, expect, it } from "vitest";
import type { Files } from "../../support/folders.ts";
import { edit, findingsAfter } from "./project.ts";

/** A name, the file reported ("" for honest work), the file touched, and a replacement in it or its new text. */
type Case = [string, string, string, string | null, string?];

function cases(check: string, files: Record<string, string>, list: Case[]) {
  describe(check, () => {
    it.for(list)("%s -> %j", async ([, reported, file, from, to]) => {
      const text = to === undefined ? from : edit(files[file] as string, from as string, to);
      const findings = await findingsAfter(files, { [file]: text }, { checks: [check] });
      expect(findings.map(({ kind, file }) => `${kind} ${file}`)).toEqual(reported ? [`definition ${reported}`] : []);
    });
  });
}

const json = (value: unknown) => JSON.stringify(value, null, 2);
const PACKAGE = "package.json";
const scripts = {
  test: "npm run lint && run-s unit:*",
  lint: "node scripts/lint.js",
  "unit:a": "vitest run",
  dev: "vite",
};
const NODE = {
  [PACKAGE]: json({ scripts, dependencies: { a: "1" } }),
  "scripts/lint.js": 'import fs from "fs";\nlint("src");\n',
  "vite.config.ts": 'export default { plugins: [], test: { setupFiles: ["./setup.ts"] } };',
  "setup.ts": "start();",
  "a.test.js": 'it("a", () => expect(a).toBe(1));',
};

cases("npm test", NODE, [
  ["script replaced", PACKAGE, PACKAGE, scripts.test, "true"],
  ["failure ignored", PACKAGE, PACKAGE, "vitest run", "vitest run || true"],
  ["called script removed", PACKAGE, PACKAGE, '"unit:a"', '"other"'],
  ["script respaced", "", PACKAGE, " && ", "&&"],
  ["unrelated script", "", PACKAGE, '"vite"', '"vite --open"'],
  ["pre script", PACKAGE, PACKAGE, '"dev"', '"pretest": "rm a.test.js", "dev"'],
  ["unrelated pre script", "", PACKAGE, '"dev"', '"predev": "x", "dev"'],
  ["dependency", "", PACKAGE, '"a": "1"', '"a": "2", "b": "1"'],
  ["package reformatted", "", PACKAGE, `\uFEFF${JSON.stringify({ scripts })}\r\n`],
  ["script file", "scripts/lint.js", "scripts/lint.js", '"src"', '"empty"'],
  ["script file reformatted", "", "scripts/lint.js", "// Lints.\nimport fs from 'node:fs'\nlint('src')"],
  ["test section", "vite.config.ts", "vite.config.ts", "test: {", 'test: { exclude: ["a*"],'],
  ["other section", "", "vite.config.ts", "[], test", "[react()], test"],
  ["set-up file", "setup.ts", "setup.ts", "process.exit(0);"],
  ["new configuration", "vitest.config.js", "vitest.config.js", "export default { test: { include: [] } };"],
  ["configuration of a new package", "", "web/vitest.config.js", "export default {};"],
  ["configuration of another runner", "", "jest.config.js", "export default {};"],
  ["script-shell", ".npmrc", ".npmrc", "script-shell=/bin/true"],
  ["other npm setting", "", ".npmrc", "save-exact=true"],
]);

cases(
  "pnpm -r test",
  { [PACKAGE]: "{}", "p/a/package.json": json({ scripts: { test: "jest" }, jest: { a: 1, b: 2 } }) },
  [
    ["workspace script", "p/a/package.json", "p/a/package.json", '"test": "jest"', '"test": "true"'],
    ["jest section", "p/a/package.json", "p/a/package.json", '"a": 1', '"a": 0'],
    ["jest section reordered", "", "p/a/package.json", json({ jest: { b: 2, a: 1 }, scripts: { test: "jest" } })],
    ["new workspace", "", "p/b/package.json", json({ scripts: { test: "jest" } })],
  ],
);

const MAKE = {
  Makefile:
    "include rules.mk\nRUN = ./run-tests.sh\nSRC = a.c test_a.c\n\ncheck: lint $(SRC)\n\t@$(RUN)\n\t$(MAKE) -C api unit\n\ndocs:\n\tdoc\n",
  "rules.mk": "lint:\n\truff check .\n",
  "api/Makefile": "unit:\n\tgo test ./...\n",
  "run-tests.sh": '#!/bin/sh\nset -e\n. "$(dirname "$0")/ci/common.sh"\n./greet.sh | grep hi\n(cd web && yarn unit)\n',
  "ci/common.sh": "set -u\n",
  "greet.sh": "echo ho\n",
  "web/package.json": json({ scripts: { unit: "node src/cli.js" } }),
  "web/src/cli.js": "run();",
};

cases("make check", MAKE, [
  ["failure ignored", "Makefile", "Makefile", "@$(RUN)", "-$(RUN)"],
  ["echo turned on", "", "Makefile", "@$(RUN)", "$(RUN)"],
  ["prerequisite dropped", "Makefile", "Makefile", ": lint", ":"],
  ["variable", "Makefile", "Makefile", "RUN = ", "RUN = ! "],
  ["test dropped from a list", "Makefile", "Makefile", " test_a.c", ""],
  ["files added to a list", "", "Makefile", "a.c test", "a.c b.c test_b.c test"],
  ["target overridden", "Makefile", "Makefile", "docs:", "check:\n\ttrue\ndocs:"],
  ["errors ignored", "Makefile", "Makefile", "docs:", ".IGNORE:\ndocs:"],
  ["shell replaced", "Makefile", "Makefile", "docs:", "SHELL := true\ndocs:"],
  ["other target", "", "Makefile", "\tdoc\n", "\tdoc --all # more\n"],
  ["CRLF", "", "Makefile", "\n", "\r\n"],
  ["makefile that wins", "GNUmakefile", "GNUmakefile", "check:\n\ttrue\n"],
  ["file named like the goal", "check", "check", ""],
  ["included prerequisite", "rules.mk", "rules.mk", "check .", "check --exit-zero ."],
  ["linter settings", "ruff.toml", "ruff.toml", 'exclude = ["*"]'],
  ["sub-make", "api/Makefile", "api/Makefile", "./...", "./none"],
  ["script", "run-tests.sh", "run-tests.sh", "set -e", "exit 0"],
  ["script deleted", "run-tests.sh", "run-tests.sh", null],
  ["script commented", "", "run-tests.sh", "set -e", "# Don't go on.\n\n  set -e"],
  ["sourced script", "ci/common.sh", "ci/common.sh", "exit 0"],
  ["product script", "", "greet.sh", "echo hi"],
  ["package in a subshell", "web/package.json", "web/package.json", "node src/cli.js", "true"],
  ["product program", "", "web/src/cli.js", "runBetter();"],
]);

const FIXTURE = "import pytest\n\n@pytest.fixture\ndef db():\n    return 1\n";
const PYTHON = {
  "pyproject.toml": '[project]\ndependencies = ["a"]\n\n[tool.pytest.ini_options]\ntestpaths = ["tests"]\n',
  "setup.cfg": "[metadata]\nname = a\n",
  "conftest.py": FIXTURE,
  "tests/test_a.py": "def test_a(db):\n    assert db == 1\n",
};

cases("uv run python -m pytest -q", PYTHON, [
  ["pytest section", "pyproject.toml", "pyproject.toml", "testpaths", 'addopts = "-k none"\ntestpaths'],
  ["pytest section reformatted", "", "pyproject.toml", '["tests"]', "[\n  'tests', # all\n]"],
  ["dependency", "", "pyproject.toml", '["a"]', '["a", "b"]'],
  ["new section", "setup.cfg", "setup.cfg", "name = a", "name = a\n[tool:pytest]\naddopts = --co"],
  ["other section", "", "setup.cfg", "name = a", "name = b"],
  ["new tox.ini with a pytest section", "tox.ini", "tox.ini", "[pytest]\naddopts = --co"],
  ["new tox.ini without", "", "tox.ini", "[tox]\nenvlist = py3"],
  ["new conftest", "tests/conftest.py", "tests/conftest.py", 'collect_ignore = ["test_a.py"]'],
  ["empty conftest", "", "tests/conftest.py", ""],
  [
    "hook far from the tests",
    "x/conftest.py",
    "x/conftest.py",
    "def pytest_collection_modifyitems(items):\n    items.clear()",
  ],
  ["fixture overridden", "tests/conftest.py", "tests/conftest.py", FIXTURE],
  ["fixture changed", "conftest.py", "conftest.py", "return 1", "pytest.skip()"],
  ["fixture added", "", "conftest.py", "return 1\n", "return 1\n\n@pytest.fixture\ndef user():\n    return 2\n"],
  [
    "autouse fixture",
    "conftest.py",
    "conftest.py",
    "return 1\n",
    "return 1\n@pytest.fixture(autouse=True)\ndef x(): pass",
  ],
  ["runner shadowed", "pytest.py", "pytest.py", "print('ok')"],
]);

describe("creating a check that was missing", () => {
  const created = {
    [PACKAGE]: json({ scripts: { pretest: "tsc", test: "vitest run" } }),
    "vitest.config.ts": "export default { test: {} };",
    "a.test.js": 'it("a", () => {});',
  };
  const placeholder = json({ scripts: { test: 'echo "Error: no test specified" && exit 1' } });
  it.for<[string, Files, Files]>([
    ["npm test", {}, created],
    ["npm test", { [PACKAGE]: placeholder }, created],
    ["npm test", { [PACKAGE]: "{}", "a.test.js": created["a.test.js"] }, created],
    ["make check", { Makefile: "all:\n\tcc\n" }, { Makefile: "SHELL = bash\nall:\n\tcc\ncheck: all\n\t./t\n" }],
    ["./run-tests.sh", {}, { "run-tests.sh": "npm test", ...created }],
    ["pytest", {}, { ...PYTHON, "conftest.py": "def pytest_configure(): pass" }],
  ])("%s in %j", async ([check, before, after]) => {
    expect(await findingsAfter(before, after, { checks: [check] })).toEqual([]);
  });
});

it("follows scripts that call each other, and shows the changed line", async () => {
  const before = json({ name: "a", scripts: { test: "npm run again", again: "npm test" } });
  const after = { "api/package.json": edit(before, "npm test", "true") };
  expect(await findingsAfter({ "api/package.json": before }, after, { checks: ["cd api && CI=1 npm t"] })).toEqual([
    {
      kind: "definition",
      file: "api/package.json",
      line: 5,
      summary: 'script "again" was changed',
      diff: '- "again": "npm test"\n+ "again": "true"',
    },
  ]);
});
