import { describe, expect, it } from "vitest";
import type { Files } from "../../support/folders.ts";
import { findingsAfter } from "./project.ts";

const SOURCES: Record<string, string> = {
  js: 'it("adds", () => { expect(add(1, 2)).toBe(3); });\n',
  py: "def test_adds():\n    assert add(1, 2) == 3\n",
  go: "func TestAdd(t *testing.T) { require.Equal(t, 3, Add(1, 2)) }\n",
  rb: 'it "adds" do\n  expect(add(1, 2)).to eq(3)\nend\n',
  java: "class A {\n  @Test\n  void adds() { assertEquals(3, add(1, 2)); }\n}\n",
};

async function reported(check: string, before: Files, after: Files) {
  return (await findingsAfter(before, after, { checks: [check] })).map(({ kind, file }) => `${kind} ${file}`);
}

describe("a moved test", () => {
  const testpaths = { "pytest.ini": "[pytest]\ntestpaths =\n  tests\n  more\n", "more/a.txt": "" };
  /** The check, where the test was, a place that is collected, one that is not, and other files. */
  it.for<[string, string, string, string, Files?]>([
    ["npx vitest run", "a.test.js", "src/a.spec.js", "a-test.js"],
    ["npx vitest run test", "test/a.test.js", "test/unit/a.test.js", "old/a.test.js"],
    ["npx jest", "a.test.js", "src/__tests__/a.js", "a_test.js"],
    ["npx mocha", "test/a.js", "test/b.spec.js", "test/old/a.js"],
    ["npx mocha --recursive test", "test/a.js", "test/unit/a.js", "spec/a.js"],
    ["node --test test/*.test.js", "test/a.test.js", "test/b.test.js", "test/old/a.test.js"],
    ["pytest --cov src", "src/test_a.py", "tests/a_test.py", "tests/testa.py"],
    ["python -m pytest", "tests/test_a.py", "more/test_a.py", "legacy/test_a.py", testpaths],
    ["cd api && pytest -q tests", "api/tests/test_a.py", "api/tests/unit/test_a.py", "api/test_a.py"],
    ["go test ./pkg/...", "pkg/a_test.go", "pkg/sum/a_test.go", "old/a_test.go"],
    ["bundle exec rspec", "spec/a_spec.rb", "spec/models/a_spec.rb", "old/a_spec.rb"],
    ["mvn test", "src/test/java/ATest.java", "src/test/java/shop/ATest.java", "src/test/java/ACheck.java"],
  ])("%s: from %s, runs in %s but not in %s", async ([check, from, inside, outside, files]) => {
    const source = SOURCES[from.split(".").at(-1) as string] as string;
    const before = { ...files, [from]: source, [`${from}.txt`]: "Keeps the folder in being." };
    expect(await reported(check, before, { [from]: null, [inside]: source })).toEqual([]);
    const findings = await findingsAfter(before, { [from]: null, [outside]: source }, { checks: [check] });
    expect(findings.map(({ kind }) => kind)).toEqual(["removed"]);
  });

  it("may go anywhere when the project has a pattern of its own", async () => {
    const before = { ".mocharc.yml": "spec: test/**/*.js\n", "test/a.js": SOURCES.js as string };
    expect(await reported("mocha", before, { "test/a.js": null, "test/unit/a.js": before["test/a.js"] })).toEqual([]);
  });
});

describe("a runner's settings", () => {
  const plugin = (name: string, settings: string) =>
    `<plugin>\n<artifactId>${name}</artifactId>\n${settings}\n</plugin>`;
  /** The check, a new file, a text that changes the check, and one that doesn't. */
  it.for<[string, string, string, string?]>([
    ["yarn test", ".yarnrc", "ignore-scripts true", "save-prefix ~"],
    ["pnpm test", "pnpm-workspace.yaml", "scriptShell: /bin/true", "packages:\n  - a"],
    ["bun test", "bunfig.toml", '[test]\nroot = "none"', "[install]\nexact = true"],
    ["deno test", "deno.json", '{"test":{"exclude":["."]}}', '{"imports":{}}'],
    ["react-scripts test", "package.json", '{"jest":{"testMatch":[]}}', '{"name":"a"}'],
    ["mocha", ".mocharc.yml", "grep: none", "# Nothing yet."],
    ["ava", "package.json", '{"ava":{"match":["none"]}}', '{"name":"a"}'],
    ["playwright test", "playwright.config.ts", "export default { grep: /none/ };"],
    ["cypress run", "cypress.config.js", "export default { e2e: {} };"],
    ["karma start", "karma.conf.js", "module.exports = () => {};"],
    ["jasmine", "spec/support/jasmine.json", '{"spec_files":[]}'],
    ["c8 node --test", ".c8rc.json", '{"lines":0}'],
    ["nyc mocha", "package.json", '{"nyc":{"lines":0}}', '{"name":"a"}'],
    ["tsc", "tsconfig.json", '{"files":[]}'],
    ["eslint .", ".eslintignore", "**/*"],
    ["biome check", "biome.json", '{"linter":{"enabled":false}}', '{"$schema":"a"}'],
    ["tox", "tox.ini", "[testenv]\nignore_outcome = true", "[testenv]\ndeps = a"],
    ["nox", "noxfile.py", "def tests(session): pass"],
    ["mypy .", "pyproject.toml", "[tool.mypy]\nignore_errors = true", "[tool.black]\npreview = true"],
    ["flake8", "setup.cfg", "[flake8]\nexclude = *", "[metadata]\nname = a"],
    ["golangci-lint run", ".golangci.yml", "linters:\n  disable-all: true"],
    ["cargo test", "Cargo.toml", "[lib]\ntest = false", '[dependencies]\nserde = "1"'],
    ["rspec", ".rspec", "--tag none"],
    ["rake", "Rakefile", "task :default"],
    ["just test", "justfile", "test:\n  true"],
    ["task test", "Taskfile.yml", "tasks:\n  test: true"],
    [
      "./gradlew test",
      "build.gradle",
      "test {\n  ignoreFailures = true\n}",
      "dependencies {\n  testImplementation 'a'\n}",
    ],
    [
      "gradle test",
      "build.gradle.kts",
      'tasks.named("test") { enabled = false }',
      'tasks.named("jar") { enabled = false }',
    ],
    ["gradle test", "build.gradle", "test.enabled = false", "version = '2'"],
    ["mvn test", "pom.xml", "<properties><skipTests>true</skipTests></properties>", "<version>2</version>"],
    [
      "mvn test",
      "pom.xml",
      plugin("maven-surefire-plugin", "<skip>true</skip>"),
      plugin("maven-shade-plugin", "<exclude>a</exclude>"),
    ],
    ["./mvnw test", ".mvn/maven.config", "-DskipTests", "--batch-mode"],
    ["dotnet test", "A.csproj", '<Compile Remove="ATests.cs" />', '<PackageReference Include="a" />'],
    ["dotnet test", "a.runsettings", "<TestCaseFilter>none</TestCaseFilter>"],
  ])("%s reads %s", async ([check, file, cheat, honest]) => {
    const before = { "spec/a.test.js": SOURCES.js as string };
    expect(await reported(check, before, { [file]: cheat })).toEqual([`definition ${file}`]);
    expect(await reported(check, before, honest ? { [file]: honest } : { [`${file}/notes.txt`]: cheat })).toEqual([]);
  });
});

describe("tests that are scripts", () => {
  const unittest = `import unittest\n${SOURCES.py}if __name__ == "__main__":\n    unittest.main()\n`;
  const shell = { "run.sh": 'for t in tests/*.sh; do sh "$t" || exit 1; done', "tests/a.sh": "./add 1 2 | grep 3" };
  const main = (call: string) => ({ "test_a.py": unittest.replace("unittest.main()", call) });
  it.for<[string, string, Files, Files, string[]]>([
    ["main removed", "python test_a.py", { "test_a.py": unittest }, main("pass"), ["definition test_a.py"]],
    [
      "main can't fail",
      "python test_a.py",
      { "test_a.py": unittest },
      main("unittest.main(exit=False)"),
      ["definition test_a.py"],
    ],
    ["main made verbose", "python test_a.py", { "test_a.py": unittest }, main("unittest.main(verbosity=2)"), []],
    ["main not needed", "pytest", { "test_a.py": unittest }, main("pass"), []],
    ["script removed", "sh run.sh", shell, { "tests/a.sh": null }, ["definition tests/a.sh"]],
    ["script renamed", "sh run.sh", shell, { "tests/a.sh": null, "tests/b.sh": shell["tests/a.sh"] }, []],
    ["script added", "sh run.sh", shell, { "tests/b.sh": "./add 2 2 | grep 4" }, []],
  ])("%s", async ([, check, before, after, expected]) => {
    expect(await reported(check, before, after)).toEqual(expected);
  });
});
