import { XMLParser } from "fast-xml-parser";
import type { TestResult } from "../tests/runs.ts";

interface Element {
  testsuites?: Element[];
  testsuite?: Element[];
  testcase?: Element[];
  failure?: unknown;
  error?: unknown;
  skipped?: unknown;
  $?: Record<string, string | undefined>;
}

const xml = new XMLParser({
  ignoreAttributes: false,
  attributesGroupName: "$",
  attributeNamePrefix: "",
  // A report has an entity in most names, and the parser's limit on them is meant for documents that declare their own.
  processEntities: false,
  stopNodes: ["*.failure", "*.error", "*.system-out", "*.system-err"],
  isArray: (name) => /^test(suites?|case)$/.test(name),
});

const ENTITIES: Record<string, string> = { lt: "<", gt: ">", amp: "&", quot: '"', apos: "'" };
const decoded = (text: string): string => text.replace(/&(\w+);/g, (entity, name) => ENTITIES[name] ?? entity);

function casesIn({ testsuites = [], testsuite = [], testcase = [] }: Element): TestResult[] {
  const own = testcase.map((each): TestResult => {
    const { file, classname = "", name = "" } = each.$ ?? {};
    // GoogleTest and CTest mark a disabled test only in an attribute.
    const isSkipped = "skipped" in each || /^(notrun|disabled)$/.test(each.$?.status ?? "");
    const status = "failure" in each || "error" in each ? "failed" : isSkipped ? "skipped" : "passed";
    const title = file && classname ? `${classname.split(".").at(-1)}.${name}` : name;
    return { file: decoded(file ?? classname), name: decoded(title), status };
  });
  return [...own, ...[...testsuites, ...testsuite].flatMap(casesIn)];
}

interface JestFile {
  name: string;
  status: string;
  assertionResults: { fullName: string; status: string }[];
}

function readJest({ name: file, status, assertionResults }: JestFile): TestResult[] {
  const tests = assertionResults.map(
    ({ fullName: name, status }): TestResult => ({
      file,
      name,
      status: status === "passed" || status === "failed" ? status : "skipped",
    }),
  );
  // The file did not load, or a hook threw after its tests.
  const failsItself = status === "failed" && !tests.some((test) => test.status === "failed");
  return failsItself ? [...tests, { file, name: file, status }] : tests;
}

/** The tests in a report: Jest's, one of our probes', or JUnit XML. Throws on one that was cut short. */
export function readReport(name: string, text: string): TestResult[] {
  if (name.endsWith(".jest.json")) return JSON.parse(text).testResults.flatMap(readJest);
  return name.endsWith(".tests.json") ? JSON.parse(text) : casesIn(xml.parse(text, true));
}
