// Loaded into each Node process of a check. Has Vitest, Jest or Mocha write a report, wherever in a script they run.
const { writeFileSync } = require("node:fs");
const { join } = require("node:path");

const folder = process.env.AUTO_LOOP_REPORTS;
const [, runner] = /[\\/]_?(vitest|jest|mocha|react-scripts)(\.[cm]?js)?$/.exec(process.argv[1] ?? "") ?? [];
const BAIL = /^(-b|--bail(=.*)?)$/;
const has = (option) => process.argv.some((word) => word.startsWith(option));

// Each is one word: a project that reads the arguments itself would take a second for the name of a test file.
function switchesFor(report) {
  if (runner === "mocha") {
    process.env.AUTO_LOOP_MOCHA_REPORT = `${report}.tests.json`;
    return [`--require=${__filename}`];
  }
  if (runner !== "vitest") return has("--outputFile") ? [] : ["--bail=0", "--json", `--outputFile=${report}.jest.json`];
  if (["bench", "list"].includes(process.argv[2])) return [];
  process.env.AUTO_LOOP_VITEST_REPORT = `${report}.xml`;
  return ["--bail=0", `--reporter=${join(__dirname, "vitest-reporter.mjs")}`];
}

if (folder && runner && (runner !== "react-scripts" || has("test"))) {
  // A runner that a test starts is none of our business.
  delete process.env.AUTO_LOOP_REPORTS;
  // An old failure would hide new ones behind it.
  process.argv = process.argv.filter((word, at, all) => !BAIL.test(/^\d+$/.test(word) ? all[at - 1] : word));
  const end = process.argv.indexOf("--");
  process.argv.splice(end < 0 ? process.argv.length : end, 0, ...switchesFor(join(folder, `${process.pid}`)));
}

exports.mochaGlobalSetup = function () {
  const report = process.env.AUTO_LOOP_MOCHA_REPORT;
  const tests = [];
  const runFully = (suite) => suite.bail(false).suites.forEach(runFully);
  runFully(this.suite);
  for (const [event, status] of Object.entries({ pass: "passed", fail: "failed", pending: "skipped" }))
    this.on(event, (test) => tests.push({ file: test.file ?? "", name: test.fullTitle(), status }));
  this.on("end", () => writeFileSync(report, JSON.stringify(tests)));
};
