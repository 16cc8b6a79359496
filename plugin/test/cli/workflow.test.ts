import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { PACKAGE_ROOT } from "../../src/system/package.ts";
import { PINNED } from "../e2e/harness/installs.ts";

test("the workflow template installs each host that it offers, at the version that the tests run", () => {
  const text = readFileSync(join(PACKAGE_ROOT, "templates/workflows/auto-loop-each.yml"), "utf8");
  const pins = [...text.matchAll(/(\w+)\) host=(\S+)@(\S+)/g)];
  expect(pins.map(([, host]) => host)).toEqual(parse(text).on.workflow_dispatch.inputs.host.options);
  expect(pins.map(([, , , version]) => version)).toEqual(pins.map(([, , name]) => PINNED[name]));
});
