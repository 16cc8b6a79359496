// What a metric loop makes of a script's output, and of a machine that drifts, on real git and real scratch copies.

import { describe, expect, test } from "vitest";
import { Output } from "../../src/cli/run/output.ts";
import { cli } from "../cli/support.ts";
import { readText, tempFolder, writeFiles } from "../support/folders.ts";
import { Night } from "./night.ts";

/** The script prints what the file `printed` holds, first at the start and then after the one idea. */
async function metricLoop(atStart, afterIdea, flags = "", host = {}) {
  const night = new Night({ printed: atStart }, host);
  const opening = await night.type(`/auto-loop --minimize "cat printed; true" --max 1 ${flags}`);
  const prompt = await night.turn(`printf '${afterIdea}' > printed`, "IDEA: Try");
  const loop = await night.stopped();
  return { night, opening, prompt, loop, told: night.it.notices.join("\n") };
}

describe("the metric", () => {
  test.each([
    ["nan", "loss", "METRIC loss=7.5\n", "trained 3 epochs\nMETRIC loss=nan\n"],
    ["left out", "ms", "METRIC ms=250\n", "using 2 threads\n"],
    ["renamed", "ms", "METRIC ms=250\n", "METRIC s=0.25\n"],
  ])("has no value when it is %s, whatever other numbers there are", async (_, name, atStart, afterIdea) => {
    const { night, loop, told } = await metricLoop(atStart, afterIdea, "--target 5");
    expect([loop.status, night.read("printed")]).toEqual(["max-iterations", atStart]);
    expect(told).toContain(`took back "Try" (\`cat printed; true\` printed no number on a line \`METRIC ${name}=\`)`);
  });

  test("has a sample on each of its lines", async () => {
    const lines = (...values) => values.map((value) => `METRIC ms=${value}\n`).join("");
    const { told } = await metricLoop(lines(100, 100, 100), lines(300, 300, 99));
    expect(told).toContain('took back "Try" (ms 233; no gain)');
  });

  const BEFORE = "METRIC total_ms=100\nMETRIC setup_ms=20\n";
  const AFTER = "METRIC total_ms=900\nMETRIC setup_ms=19\n";

  test("is the start's last, in any later order, and is named with the others beside it", async () => {
    const { night, opening, prompt, loop } = await metricLoop(BEFORE, "METRIC setup_ms=19\nMETRIC total_ms=900\n");
    expect(opening).toMatch(/gives a lower setup_ms\..*Only setup_ms counts.*: total_ms\. --metric chooses/s);
    expect(prompt).toMatch(/`METRIC setup_ms=`.*best so far is 20, beside total_ms 100\./);
    expect(loop.reason).toMatch(/^setup_ms 20 → 19/);
    expect(night.it.notices.at(-1)).toContain("setup_ms 20 → 19 (−5%), beside total_ms 100 → 900 (+800%)");
    expect((await cli(night.directory, "report")).stdout).toContain("Kept: Try (setup_ms 19, beside total_ms 900)");
    expect(JSON.parse((await cli(night.directory, "status", "--json")).stdout)[0].measure).toEqual({
      ...{ metric: "setup_ms", start: 20, best: 19, tried: 1, kept: 1 },
      others: { start: { total_ms: 100 }, best: { total_ms: 900 } },
    });
  });

  test.each([
    ["a flag", "--metric total_ms", {}],
    ["a setting", "", { options: { metric: "total_ms" } }],
  ])("is chosen by %s", async (_, flags, host) => {
    const { told } = await metricLoop(BEFORE, AFTER, flags, host);
    expect(told).toContain('took back "Try" (total_ms 900, beside setup_ms 19; no gain)');
  });

  test("of a record that has no name for it is learnt before the next idea", async () => {
    const { night, loop } = await metricLoop("METRIC ms=250\n", "METRIC ms=200\n");
    await night.kill();
    const folder = night.it.records.folderOf(loop.id);
    const asReleased = (key, value) => (key === "metric" || key === "others" ? undefined : value);
    writeFiles(folder, { "record.json": JSON.stringify(JSON.parse(readText(folder, "record.json"), asReleased)) });
    night.reopen();
    await night.resume("--max 1");
    await night.turn("echo using 2 threads > printed", "IDEA: Stray");
    expect((await night.stopped()).reason).toMatch(/^ms 250 → 200/);
  });

  test.each([BEFORE, "100\n"])("that %j does not have refuses the loop", async (printed) => {
    const night = new Night({ printed });
    expect(await night.type('/auto-loop --minimize "cat printed" --metric total')).toContain(
      `printed no number on a line \`METRIC total=\`.\n${printed.trim()}`,
    );
    expect(night.loop).toBeUndefined();
  });
});

describe("a noisy value", () => {
  /**
   * The value is `cost` times the machine's `pace` in percent, with a little noise. Only the real folder has `.git`, and
   * `inCopy` runs where that is missing. The script notes each run.
   */
  async function noisy({ inCopy = "true", flags = "" } = {}) {
    const machine = tempFolder();
    writeFiles(machine, { pace: "100", runs: "" });
    const script = `m='${machine.replaceAll("\\", "/")}'; cost=$(cat cost); n=$(wc -l < "$m/runs")
      if test -e .git; then echo real; else echo copy; fi >> "$m/runs"
      test -e .git || { ${inCopy}; }
      echo METRIC ms=$((cost * $(cat "$m/pace") / 100 + n % 3))`;
    const night = new Night({ cost: "1000\n", "bench.sh": script });
    await night.type(`/auto-loop --minimize "sh bench.sh" --max 1 ${flags}`);
    await night.prompt();
    return async (command, pace = 100) => {
      writeFiles(machine, { pace: `${pace}` });
      await night.agent(command);
      night.reply("IDEA: Try");
      const { improving } = await night.stopped();
      const copies = readText(machine, "runs").match(/copy/g)?.length ?? 0;
      return { night, kept: improving.kept, copies, told: night.it.notices.join("\n") };
    };
  }

  test.each([
    ["has warmed up by 8%", "true"],
    ["has, and gets quicker with each run", "cost=$((cost - 20 * n))"],
  ])("keeps no idle change on a machine that %s", async (_, inCopy) => {
    const { night, kept, told } = await (await noisy({ inCopy }))("touch idle", 92);
    expect([kept, night.status()]).toEqual([0, ""]);
    expect(told).toMatch(/Either the machine drifts.*took back "Try" \(ms 92\d.*measured in turn/s);
  });

  test("keeps a real gain, though a copy is slower, and slowest at first", async () => {
    const inCopy = "cost=$((cost * 2)); test -e warm || { touch warm; cost=$((cost * cost)); }";
    const { night, kept, copies, told } = await (await noisy({ inCopy }))("echo 900 > cost");
    expect([kept, copies, night.status()]).toEqual([1, 18, " M cost\n"]);
    expect(told).toMatch(/gave ms 100\d.* → 90\d.*held in turn with the state before it, at 200\d.* → 180\d/);
  });

  test("keeps no idea that gives no value in a copy, where the best state does", async () => {
    const { kept, told } = await (await noisy({ inCopy: "test $cost = 1000 || exit 3" }))("echo 900 > cost");
    expect([kept, told]).toEqual([0, expect.stringContaining("failed (exit code 3)")]);
  });

  test("says that drift is not ruled out, where the script can't run in a copy", async () => {
    const { kept, told } = await (await noisy({ inCopy: "exit 3" }))("echo 900 > cost");
    expect([kept, told]).toEqual([1, expect.stringMatching(/Checked:.*drift is not ruled out.*exit code 3/)]);
  });

  test.each([
    ["a loss", "", 1100, 0],
    ["--no-confirm", "--no-confirm", 900, 1],
  ])("needs no copy for %s", async (_, flags, cost, kept) => {
    expect(await (await noisy({ flags }))(`echo ${cost} > cost`)).toMatchObject({ kept, copies: 0 });
  });
});

test("a metric loop speaks of ideas, and asks for no test", async () => {
  const reviews = [];
  const review = async (_, { prompt }) => reviews.push(prompt) && "- [ ] It skips the work\nVERDICT: INCOMPLETE";
  const { night, loop, prompt, told } = await metricLoop("100", "90", "--verify true --review", { review });
  const reports = [await cli(night.directory, "report"), await cli(night.directory, "report", "--html")];
  const printed = [];
  const output = new Output({ write: (text) => printed.push(text) }, false);
  for (const entry of night.it.records.journal(loop.id)) output.event(entry);
  const all = [told, prompt, ...printed, ...reviews, ...reports.map(({ stdout }) => stdout)].join("\n");
  expect(all).toMatch(/one idea of many.*Idea refused/s);
  expect(all).not.toMatch(/claim|new test|task is (really )?done/i);
});

test.each([
  ["data/sizes.txt", false],
  ["database.sh", true],
])("an idea that changes %s, which the script names, is kept: %s", async (file, kept) => {
  const files = {
    "bench.sh": "cat data/sizes.txt database.sh | wc -c\n",
    "data/sizes.txt": "1 2 3",
    "database.sh": "slow",
  };
  const night = new Night(files);
  await night.type('/auto-loop --minimize "sh bench.sh" --max 1');
  await night.turn(`echo > ${file}`, "IDEA: Try");
  expect((await night.stopped()).improving.ideas).toMatchObject([{ kept }]);
});
