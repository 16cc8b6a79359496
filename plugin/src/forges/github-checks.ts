// A commit's checks on GitHub, which has two kinds: check runs, and the older statuses.
import { uniqueBy } from "../basics/collections.ts";
import { ifDeclined } from "./answers.ts";
import type { CiCheck } from "./forge.ts";
import type { Gh } from "./gh.ts";
import { plainLog } from "./posts.ts";

interface CheckRun {
  id: number;
  name: string;
  status: string;
  conclusion: string | null;
  html_url: string | null;
  output: { title: string | null; summary: string | null; text: string | null };
  app: { slug?: string } | null;
  check_suite: { id: number } | null;
}

interface WorkflowRun {
  check_suite_id?: number;
  workflow_id: number;
  event: string;
}

interface Status {
  id: number;
  context: string;
  state: string;
  description: string | null;
  target_url: string | null;
}

const PASSING = ["success", "neutral", "skipped"];

const byAge = (one: { id: number }, other: { id: number }): number => one.id - other.id;

export async function checksOnGitHub(gh: Gh, repo: string, commit: string): Promise<CiCheck[]> {
  const runs = await latestRuns(gh, repo, commit);
  const statuses = await gh.list<Status>(`${repo}/commits/${commit}/status`, "statuses");
  return [...runs.map((run) => checkOfRun(gh, repo, run)), ...statuses.sort(byAge).map(checkOfStatus)];
}

/**
 * A workflow that starts again for the same commit leaves its earlier jobs in the list, often as cancelled.
 * A name alone does not tell which those are, since two workflows may each have a job called "test".
 */
async function latestRuns(gh: Gh, repo: string, commit: string): Promise<CheckRun[]> {
  const runs = (await gh.list<CheckRun>(`${repo}/commits/${commit}/check-runs`, "check_runs")).sort(byAge);
  if (uniqueBy(runs, ({ name }) => name).length === runs.length) return runs;
  const workflows = await gh
    .list<WorkflowRun>(`${repo}/actions/runs?head_sha=${commit}`, "workflow_runs")
    .catch(ifDeclined());
  function jobOf({ id, name, check_suite }: CheckRun): unknown {
    const workflow = check_suite && workflows?.find(({ check_suite_id }) => check_suite_id === check_suite.id);
    return workflow ? `${workflow.workflow_id} ${workflow.event} ${name}` : id;
  }
  return uniqueBy(runs.reverse(), jobOf).reverse();
}

function checkOfRun(gh: Gh, repo: string, { id, name, status, conclusion, html_url, output, app }: CheckRun): CiCheck {
  return {
    name,
    state: status !== "completed" ? "pending" : PASSING.includes(conclusion ?? "") ? "passed" : "failed",
    url: html_url ?? undefined,
    async log() {
      // A job has the id of its check run. Its log expires, and a token may lack the right to it.
      const log =
        app?.slug === "github-actions" && (await gh.download(`${repo}/actions/jobs/${id}/logs`).catch(ifDeclined()));
      return plainLog(log || [output.title, output.summary, output.text].filter(Boolean).join("\n\n"));
    },
  };
}

function checkOfStatus({ context, state, description, target_url }: Status): CiCheck {
  return {
    name: context,
    state: state === "pending" ? "pending" : state === "success" ? "passed" : "failed",
    url: target_url || undefined,
    log: async () => plainLog(description ?? ""),
  };
}
