// Links the hosts' typings to where the `paths` of tsconfig.json look for them.
import { mkdirSync, rmSync, symlinkSync } from "node:fs";
import { dirname } from "node:path";
import { fileURLToPath } from "node:url";
import { installed } from "../plugin/test/e2e/harness/installs.ts";

const TYPINGS = {
  opencode2: "@opencode/plugin",
  pi: "@earendil-works/pi-coding-agent",
};

for (const [host, name] of Object.entries(TYPINGS)) {
  const link = fileURLToPath(new URL(`../node_modules/.typings/${host}`, import.meta.url));
  mkdirSync(dirname(link), { recursive: true });
  rmSync(link, { force: true });
  symlinkSync(installed(name), link, "junction");
}
