// The runners that name each test on their output.

import { stripVTControlCharacters } from "node:util";
import { parse } from "jsonc-parser";
import type { TestResult } from "../tests/runs.ts";

const STATUSES: Record<string, TestResult["status"]> = {
  PASS: "passed",
  ok: "passed",
  FAIL: "failed",
  FAILED: "failed",
};
const statusOf = (word = ""): TestResult["status"] => STATUSES[word] ?? "skipped";

/** Under -json the same lines come wrapped in events, with those of several packages mixed. */
function unwrapped(lines: string[]): string[] {
  const texts = new Map<string, string>();
  for (const line of lines) {
    const { Package = "", Output = "" } = line.startsWith('{"Time":') ? parse(line) : { Output: `${line}\n` };
    texts.set(Package, (texts.get(Package) ?? "") + Output);
  }
  return [...texts.values()].flatMap((text) => text.split("\n"));
}

/** A package's line comes after those of its tests. */
function readGo(lines: string[]): TestResult[] {
  const tests: TestResult[] = [];
  let pending: Omit<TestResult, "file">[] = [];
  for (const line of lines) {
    // What a test prints without a newline comes first on the line.
    const [, word, name] = /--- (PASS|FAIL|SKIP): (\S+) \(/.exec(line) ?? [];
    if (name) pending.push({ name, status: statusOf(word) });
    const [, outcome, file] = /^(ok|FAIL) *\t(\S+)/.exec(line) ?? [];
    if (!file) continue;
    if (outcome === "FAIL" && !pending.some(({ status }) => status === "failed"))
      pending.push({ name: file, status: "failed" });
    for (const test of pending) tests.push({ ...test, file });
    pending = [];
  }
  return tests;
}

function readCargo(lines: string[]): TestResult[] {
  let file = "";
  return lines.flatMap((line) => {
    file = /^\s+(?:Running (?:unittests )?|Doc-tests )(?:`.*[\\/]deps[\\/])?([^\s`]+)/.exec(line)?.[1] ?? file;
    const [, name, word] = /^test (.+?)(?: \(line \d+\).*)? \.\.\. (ok|FAILED|ignored)\b/.exec(line) ?? [];
    return name && file ? [{ file, name, status: statusOf(word) }] : [];
  });
}

/**
 * nextest repeats names in its summary and on retries, so the last counts. Gives none if it named fewer than it
 * ran.
 */
function readNextest(lines: string[]): TestResult[] {
  const tests = new Map<string, TestResult>();
  for (const line of lines) {
    const [, word = "", file, name] =
      /^ *(?:TRY \d+ )?([A-Z+-]+) \[[ \d.s]+\] (?:\(.*?\) )?(\S+) +(\S+)$/.exec(line) ?? [];
    const status = /^(PASS|LEAK)$/.test(word) ? "passed" : word === "SKIP" ? "skipped" : "failed";
    if (file && name) tests.set(`${file} ${name}`, { file, name, status });
  }
  const ran = /^ *Summary \[.*?\] (\d+)/m.exec(lines.join("\n"))?.[1];
  const named = [...tests.values()];
  return named.filter(({ status }) => status !== "skipped").length < Number(ran) ? [] : named;
}

function readCTest(lines: string[]): TestResult[] {
  return lines.flatMap((line) => {
    const [, name, word = ""] = /^ *\d+\/\d+ Test +#\d+: (.+?) \.+ *(?:\*{3})?(\w.*?) +[\d.]+ sec$/.exec(line) ?? [];
    const status = word === "Passed" ? "passed" : /Skipped|Disabled/.test(word) ? "skipped" : "failed";
    return name ? [{ file: "CTest", name, status }] : [];
  });
}

/** `commands` tell which runners to look for, since a test may print anything. */
export function readOutput(commands: string[], output: string): TestResult[] {
  const runs = (runner: RegExp): boolean => commands.some((command) => runner.test(command));
  const lines = (): string[] => stripVTControlCharacters(output).split(/\r?\n/);
  return [
    ...(runs(/\bgo test\b/) ? readGo(unwrapped(lines())) : []),
    ...(runs(/\bcargo ([+-]\S+ )*t(est)?\b/) ? readCargo(lines()) : []),
    ...(runs(/\bnextest\b/) ? readNextest(lines()) : []),
    ...(runs(/\b(ctest|cmake)\b/) ? readCTest(lines()) : []),
  ];
}
