// A reporter for `node --test`. Its own JUnit report names no files before Node 24.
import { readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";

export default async function* report(events) {
  const tests = [];
  const titles = [];
  for await (const { type, data } of events) {
    if (type === "test:start") titles.splice(data.nesting, titles.length, data.name);
    if (type !== "test:pass" && type !== "test:fail") continue;
    const { name, nesting, file = name, details, skip, todo } = data;
    const failed = type === "test:fail";
    // A file that reports no test stands as a test itself. That is right for a plain script, and not for an early exit.
    const isFile = resolve(name) === file;
    if (isFile && !failed && readFileSync(file, "utf8").includes("node:test")) continue;
    if (details.type === "suite" && (!failed || details.error?.failureType === "subtestsFailed")) continue;
    const status = skip || todo ? "skipped" : failed ? "failed" : "passed";
    tests.push({ file, name: isFile ? file : [...titles.slice(0, nesting), name].join(" > "), status });
  }
  const folder = process.env.AUTO_LOOP_NODE_REPORTS;
  if (folder) writeFileSync(join(folder, `${process.pid}.tests.json`), JSON.stringify(tests));
  yield "";
}
