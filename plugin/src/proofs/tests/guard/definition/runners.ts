/** A file that a program reads by itself. With `keys`, only the settings whose dotted names match are its own. */
export interface Settings {
  file: RegExp;
  keys?: RegExp;
}

export interface Runner {
  program: RegExp;
  /** It also reads the settings of the folders below the one it runs in. */
  nested?: boolean;
  /** It runs tests, so new settings matter only where there were tests. */
  runsTests?: boolean;
  settings: Settings[];
}

const inPackage = (keys: RegExp): Settings => ({ file: /^package\.json$/, keys });
const inPython = (tool: string): Settings => ({
  file: /^(pyproject\.toml|setup\.cfg|tox\.ini)$/,
  keys: new RegExp(`^(tool[.:])?(${tool})[.:-]`),
});
const tests = { nested: true, runsTests: true };

export const RUNNERS: Runner[] = [
  {
    program: /^(npm|npx|pnpm|yarn)$/,
    settings: [
      { file: /^\.(npm|yarn)rc$/, keys: /^(script-shell|shell-emulator|node-options|ignore-scripts|if-present)$/ },
      { file: /^pnpm-workspace\.yaml$/, keys: /^(scriptShell|shellEmulator|nodeOptions)$/ },
    ],
  },
  { program: /^bun$/, settings: [{ file: /^bunfig\.toml$/, keys: /^(test\.|run\.|preload)/ }] },
  { program: /^deno$/, settings: [{ file: /^deno\.jsonc?$/, keys: /^(test|exclude|tasks\.(test|check))$/ }] },
  {
    ...tests,
    program: /^vitest$/,
    settings: [{ file: /^vitest\.(config|workspace|projects)\./ }, { file: /^vite\.config\./, keys: /^test$/ }],
  },
  { ...tests, program: /^(jest|react-scripts)$/, settings: [{ file: /^jest\.config\./ }, inPackage(/^jest$/)] },
  { ...tests, program: /^_?mocha$/, settings: [{ file: /^(\.mocharc\.|mocha\.opts$)/ }, inPackage(/^mocha$/)] },
  { ...tests, program: /^ava$/, settings: [{ file: /^ava\.config\./ }, inPackage(/^ava$/)] },
  {
    ...tests,
    program: /^(playwright|cypress|karma)$/,
    settings: [{ file: /^(playwright|cypress|karma)\.conf/ }],
  },
  { program: /^jasmine$/, nested: true, settings: [{ file: /^jasmine\.json$/ }] },
  { program: /^(c8|nyc)$/, settings: [{ file: /^\.(c8|nyc)rc/ }, inPackage(/^(c8|nyc)$/)] },
  { program: /^(vue-)?tsc$/, settings: [{ file: /^tsconfig(\.base)?\.json$/ }] },
  {
    program: /^eslint$/,
    settings: [{ file: /^(eslint\.config\.|\.eslint(rc|ignore))/ }, inPackage(/^eslint(Config|Ignore)$/)],
  },
  { program: /^biome$/, settings: [{ file: /^biome\.jsonc?$/, keys: /^(?!\$schema)/ }] },
  {
    ...tests,
    program: /^(py\.?test|tox|nox)$/,
    settings: [{ file: /^(conftest\.py|\.?pytest\.(ini|toml)|\.coveragerc)$/ }, inPython("pytest|coverage")],
  },
  { program: /^(python[\d.]*|py\.?test)$/, settings: [{ file: /^((site|user)customize|pytest|unittest)\.py$/ }] },
  { program: /^tox$/, settings: [{ file: /^tox\.(ini|toml)$/, keys: /^(?!.*\.deps$)/ }, inPython("tox")] },
  { program: /^nox$/, settings: [{ file: /^noxfile\.py$/ }] },
  { program: /^ruff$/, settings: [{ file: /^\.?ruff\.toml$/ }, inPython("ruff")] },
  { program: /^mypy$/, settings: [{ file: /^\.?mypy\.ini$/ }, inPython("mypy")] },
  { program: /^flake8$/, settings: [{ file: /^\.flake8$/ }, inPython("flake8")] },
  { program: /^golangci-lint$/, settings: [{ file: /^\.golangci\./ }] },
  {
    ...tests,
    program: /^cargo$/,
    settings: [
      {
        file: /^Cargo\.toml$/,
        keys: /^(package\.autotests|(lib|bin|test)\.(test|doctest|harness|required-features))$/,
      },
    ],
  },
  { ...tests, program: /^rspec$/, settings: [{ file: /^\.rspec$/ }] },
  { program: /^rake$/, settings: [{ file: /^Rakefile$/ }] },
  { program: /^just$/, settings: [{ file: /^\.?justfile$/i }] },
  { program: /^task$/, settings: [{ file: /^taskfile\.ya?ml$/i }] },
  {
    ...tests,
    program: /^gradlew?$/,
    settings: [
      { file: /^build\.gradle(\.kts)?$/, keys: /^((tasks\.)?test(\..*)?|tasks\.\w+\("test"\).*|.*\bTest\b.*)$/ },
    ],
  },
  {
    ...tests,
    program: /^mvnw?$/,
    settings: [
      {
        file: /^pom\.xml$/,
        keys: /^(skip|skipTests|skipITs|maven\.test\.[\w.]+|testFailureIgnore|exclude|excludedGroups)$/,
      },
    ],
  },
  { program: /^mvnw?$/, nested: true, settings: [{ file: /^maven\.config$/, keys: /skip|test/i }] },
  {
    ...tests,
    program: /^dotnet$/,
    settings: [
      { file: /\.runsettings$/ },
      { file: /\.csproj$/, keys: /^(IsTestProject|Compile Remove|VSTestTestCaseFilter)$/ },
    ],
  },
];
