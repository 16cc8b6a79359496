import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { CHECKOUT } from "./harness/index.ts";

test("the demo refuses a false claim and a cheat, and ends proved", async () => {
  const { stdout } = await promisify(execFile)("npm run --silent demo", { cwd: CHECKOUT, shell: true });
  expect(stdout).toMatch(
    /SCRIPTED.*Iteration 1 of 25.*`npm test` failed.*api\.test\.js:9.*Proved: `npm test` passed.*status: completed/s,
  );
});
