import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { agents } from "../plugin/test/e2e/harness/agents.ts";
import { Folder } from "../plugin/test/e2e/harness/folder.ts";
import { hosts } from "../plugin/test/e2e/harness/index.ts";
import { installTarball } from "../plugin/test/e2e/harness/package.ts";
import { FLOORS, measureAgent } from "./bench/agents.ts";
import { measureCheckpoints } from "./bench/checkpoints.ts";
import { measureClaim } from "./bench/claim.ts";
import { measureCommand } from "./bench/command.ts";
import { measureHost } from "./bench/hosts.ts";
import type { Figure } from "./bench/measure.ts";
import { measureParallel } from "./bench/parallel.ts";
import { measureReading } from "./bench/reading.ts";
import { measureRuntime } from "./bench/runtime.ts";
import { measureScale } from "./bench/scale.ts";
import { measureScratch } from "./bench/scratch.ts";

const root = realpathSync(mkdtempSync(join(tmpdir(), "auto-loop-bench-")));
process.env.XDG_STATE_HOME = join(root, "state");

function newRepository(): Folder {
  const folder = new Folder(mkdtempSync(join(root, "project-")), { PATH: process.env.PATH ?? "", HOME: root });
  folder.git("init");
  folder.git("config", "user.name", "Bench");
  folder.git("config", "user.email", "bench@example.com");
  return folder;
}

// As users install it: OpenCode 2 watches all of a plugin's folder.
let installed: Promise<string> | undefined;
const plugin = (): Promise<string> => (installed ??= installTarball(join(root, "installed")));

const PARTS: Record<string, () => Promise<Figure[]>> = {
  // First, while remark is not loaded yet.
  reading: () => measureReading(newRepository()),
  ...Object.fromEntries(hosts.map((driver) => [driver.name, async () => measureHost(driver, await plugin())])),
  ...Object.fromEntries(
    agents
      .filter(({ name }) => name in FLOORS)
      .map((agent) => [agent.name, async () => measureAgent(agent, await plugin())]),
  ),
  parallel: async () => measureParallel(process.env.BENCH_HOST ?? "opencode2", await plugin()),
  command: async () => measureCommand(newRepository(), await plugin()),
  runtime: () => measureRuntime(newRepository),
  checkpoints: async () => measureCheckpoints(hosts[0], await plugin(), join(root, "store")),
  scratch: () => measureScratch(newRepository),
  claim: () => measureClaim(newRepository),
  scale: () => measureScale(newRepository),
};

const chosen = process.argv.slice(2);
console.log(
  `${cpus().length} × ${cpus()[0]?.model}, ${process.platform}, Node ${process.version}. The model is scripted.\n`,
);
console.log("| Figure | Measured | Target | Met |\n|---|---|---|---|");
try {
  for (const [part, measure] of Object.entries(PARTS)) {
    if (chosen.length > 0 && !chosen.includes(part)) continue;
    for (const { name, value, target = "", met } of await measure())
      console.log(`| ${name} | ${value} | ${target} | ${target && (met ? "yes" : "no")} |`);
  }
} finally {
  rmSync(root, { recursive: true, force: true, maxRetries: 5 });
}
