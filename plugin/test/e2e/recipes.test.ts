// Runs the commands of docs/recipes.md as they stand there, on a real OpenCode.
import { readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { done, working } from "../support/replies.ts";
import { binaryOf, start } from "./cli-support.ts";
import { CHECKOUT, type Host, hosts } from "./harness/index.ts";

const RECIPES = readFileSync(join(CHECKOUT, "docs/recipes.md"), "utf8");
const blocks = (kind) =>
  [...RECIPES.matchAll(/^```(\w*)\n(.*?)^```/gms)].flatMap(([, its, text]) => (its === kind ? [text.trim()] : []));

const FILES = {
  "package.json": JSON.stringify({ name: "shop", scripts: { test: "exit 0", coverage: "echo 80%" } }),
  "package-lock.json": JSON.stringify({ name: "shop", lockfileVersion: 3, packages: { "": { name: "shop" } } }),
  "PLAN.md": "- [ ] Add a basket\n",
  "SPEC.md": "- [ ] Limit the rate\n",
  "list.txt": "a.js\n",
  "bench.js": "console.log(412)",
};

let host: Host;
beforeAll(async () => {
  host = await hosts[0].start();
});
afterAll(() => host?.stop());

test.each(blocks(""))("%s", async (command) => {
  const [project, hold] = [await host.project({ files: FILES }), host.gate()];
  project.others.script([{ hold, text: done() }]);
  const chat = await project.conversation([{ hold, text: done() }]);
  await chat.command(command);
  await hold.reached();
  expect(chat.notices.filter(({ variant }) => variant === "error")).toEqual([]);
  await chat.command("/loop-stop all");
});

test("the shell's recipes, one after another", { timeout: 300_000 }, async () => {
  const project = await host.project({ files: FILES });
  let turns = 0;
  project.others.script(({ messages }) => {
    if (messages.at(-1).role !== "tool") return { shell: `echo ${++turns} > made${turns}` };
    return turns < 3 ? working([], ["Go on"]) : done("Go on");
  });
  const programs = {
    "auto-loop": [process.execPath, join(CHECKOUT, "plugin/src/cli/bin.cjs")],
    opencode: [binaryOf(host)],
  };
  for (const [name, words] of Object.entries(programs))
    writeFileSync(host.home.path(name), `#!/bin/sh\nexec '${words.join("' '")}' "$@"`, { mode: 0o755 });
  const env = { PATH: `${host.home.directory}${delimiter}${host.env.PATH}`, npm_config_offline: "true" };
  const { code, stdout, stderr } = await start(host, project.directory, ["sh", "-ec", blocks("sh").join("\n")], { env })
    .ended;
  expect({ code, stderr }, stdout).toEqual({ code: 0, stderr: "" });
  expect(project.git("branch")).toMatch(/auto-loop-\w+.*auto-loop\/a.js-.*auto-loop\/plan/is);
  expect(project.read("report.html")).toContain("Add a basket");
});
