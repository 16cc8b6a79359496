import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { PACKAGE_ROOT } from "../../src/system/package.ts";
import { PINNED } from "../e2e/harness/installs.ts";

const textOf = (name) => readFileSync(join(PACKAGE_ROOT, `templates/workflows/auto-loop-${name}.yml`), "utf8");

test.each(["each", "ship"])("the workflow for %s installs each host at the version that the tests run", (name) => {
  const pins = [...textOf(name).matchAll(/(\w+)\) host=(\S+)@(\S+)/g)];
  expect(pins.map(([, host]) => host)).toEqual(parse(textOf("each")).on.workflow_dispatch.inputs.host.options);
  expect(pins.map(([, , , version]) => version)).toEqual(pins.map(([, , name]) => PINNED[name]));
});
