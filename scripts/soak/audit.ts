import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { readJournal } from "../../plugin/src/store/journal.ts";
import { Records } from "../../plugin/src/store/records.ts";
import { StateFiles } from "../../plugin/src/store/state-files.ts";
import { LAYOUTS, namesIn } from "../../plugin/src/system/paths.ts";
import type { Project } from "../../plugin/test/e2e/harness/index.ts";

/** What is wrong with a project's stored loops. Call it while no host is running. */
export function auditFiles(project: Project, layout = LAYOUTS.opencode(project.directory)): string[] {
  const records = new Records(layout);
  const problems: string[] = [];
  for (const name of namesIn(project.path(layout.projectFolder)).filter((name) => name.endsWith(".local.md"))) {
    const reading = new StateFiles(layout).read({ name });
    if (reading.type === "unreadable") problems.push(`an unreadable file: ${reading.problem}`);
  }
  for (const id of namesIn(join(records.root, "loops"))) {
    const { loop } = records.load(id) ?? {};
    if (!loop && namesIn(records.folderOf(id)).includes("record.json")) problems.push(`an unreadable record: ${id}`);
    if (!loop) continue;
    const { text, limits, proofs, preset } = loop.definition;
    const job = text.match(/job-\d+-\d+/)?.[0];
    const problem = (what: string): number => problems.push(`${job} (${id}): ${what}`);
    const journal = readJournal(records.folderOf(id));
    const finished = journal.flatMap((entry) =>
      entry.type === "iteration" && entry.outcome === "finished" ? [entry] : [],
    );

    if (loop.budget.iteration > (limits.iterations ?? Number.POSITIVE_INFINITY)) problem("a limit passed");
    if (loop.status === "completed" && proofs.checks && !project.exists(`${job}.done`)) problem("a false completion");
    if (finished.some(({ iteration }) => iteration > loop.budget.iteration)) problem("a finished iteration was lost");
    if (preset !== "rule" && new Set(finished.map(({ iteration }) => iteration)).size < finished.length)
      problem("an iteration counted twice");
    const ticked = preset === "goal" ? finished.flatMap(({ reply }) => reply.match(/Finish part \d+\./g) ?? []) : [];
    for (const step of ticked) if (!loop.work.steps.completed.includes(step)) problem(`a lost step: ${step}`);
    for (const entry of journal) {
      if (
        entry.type === "stopped" &&
        /line \d|could not|not taken/.test(entry.reason) &&
        !/ended \(SIGKILL/.test(entry.reason)
      )
        problem(`it stopped on a fault: ${entry.reason}`);
    }
  }
  return problems;
}

/** By its command too, as process ids come round again in a long run. */
export function leftoverProcesses(project: Project): string[] {
  const all = execFileSync("ps", ["-A", "-o", "pid=,args="], { encoding: "utf8" });
  const sleeping: string[] = all.match(/\d+(?= sleep 900$)/gm) ?? [];
  return namesIn(project.directory)
    .filter(
      (name) =>
        name.endsWith(".pids") &&
        project
          .read(name)
          .split("\n")
          .some((pid) => sleeping.includes(pid)),
    )
    .map((name) => `a leftover process of ${name}`);
}
