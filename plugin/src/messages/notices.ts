import { clip, formatDuration } from "../basics/quantities.ts";
import { missingFromBaseline } from "../engine/baseline.ts";
import { guardsTests, isWorklist } from "../engine/definition.ts";
import { describeLimits } from "../engine/limits.ts";
import { isActive, isPaused, type Loop } from "../engine/loop.ts";
import { splitCommands } from "../options/commands/timebox.ts";
import {
  describeCheck,
  describeFinding,
  describeNextRun,
  describeObjections,
  describeProgress,
  describeSchedule,
  handleOf,
  labelOf,
  listOf,
} from "./describe.ts";

type Line = string | false | undefined;

const lines = (...parts: Line[]): string => parts.filter(Boolean).join("\n");
const quoted = (commands: string[]): string => commands.map((command) => `\`${command}\``).join(", ");
const listed = (title: string, items: string[]): Line => items.length > 0 && `${title}: ${listOf(items)}`;
const sentence = (text: string): string => (/[.!?。]$/.test(text) ? text : `${text}.`);

export function resumeCommand(loop: Loop): string {
  return loop.definition.kind === "goal" ? "/auto-loop --resume" : `/loop-resume ${handleOf(loop)}`;
}

function howToStop(loop: Loop): string {
  const ways = {
    goal: "Esc pauses; /cancel-auto-loop cancels.",
    timebox: "Esc or /chronoloop stop ends it.",
    rule: "Esc pauses; /loop stop ends it.",
    schedule: `/loop-stop ${handleOf(loop)} ends it.`,
  };
  return ways[loop.definition.kind];
}

function describeTerms({ definition }: Loop): Line[] {
  const { proof, limits } = definition;
  const expires = definition.kind === "schedule" ? [`expires after ${formatDuration(definition.expiryMs)}`] : [];
  const stalls =
    definition.kind === "goal" && definition.stall > 0 ? [`pauses after ${definition.stall} without progress`] : [];
  const demands = [
    proof.verify.length > 0 &&
      `${quoted(proof.verify)} must pass${proof.allowTestChanges ? " (test changes allowed)" : ""}`,
    proof.plan && `${proof.plan} must be ticked off`,
    proof.protect.length > 0 && `${proof.protect.join(", ")} must not change`,
    proof.review && "a reviewer must approve",
  ].filter(Boolean);
  const commands =
    definition.kind === "timebox"
      ? splitCommands(definition.text).flatMap((part) => ("command" in part ? [part.command] : []))
      : [];
  return [
    `Limits: ${[...describeLimits(limits), ...stalls, ...expires].join(", ")}.`,
    definition.kind === "goal" && definition.force && "Force mode: every turn runs, whatever the agent claims.",
    definition.fresh && "Each turn gets a fresh context.",
    demands.length > 0 && `Proof: ${demands.join("; ")}.`,
    commands.length > 0 && `Runs before each send: ${quoted(commands)}.`,
  ];
}

export function purposeOf({ definition }: Loop): string {
  return (
    clip(definition.text, 100) ||
    (definition.kind === "schedule" ? "the maintenance prompt" : "keep improving the project")
  );
}

export function openingNotice(loop: Loop, verb: "started" | "resumed", remarks: string[], now: number): string {
  const { definition, phase } = loop;
  const waits = phase.name === "sleeping" && (phase.until ?? Number.POSITIVE_INFINITY) > now;
  return lines(
    `${labelOf(loop)} ${verb} (id ${loop.id}): ${purposeOf(loop)}`,
    definition.kind === "schedule" &&
      `Schedule: ${describeSchedule(definition)}; ${waits ? describeNextRun(loop, now) : "runs now"}.`,
    verb === "resumed" && `So far: ${describeProgress(loop, now)}`,
    ...describeTerms(loop),
    ...remarks,
    howToStop(loop),
  );
}

/** What the plugin saw for itself when it accepted the loop's claim. */
export function provedFacts(loop: Loop): string[] {
  const { definition, checks, findings } = loop;
  const { proof } = definition;
  // A guard that was added in the last turn had nothing to compare with.
  const unguarded = missingFromBaseline(loop);
  return [
    ...checks.filter(({ command }) => proof.verify.includes(command)).map(describeCheck),
    guardsTests(proof) && !unguarded.tests && findings.length === 0 && "the test guard found nothing",
    proof.protect.length > 0 && !unguarded.protect && "protected files are unchanged",
    proof.plan && `every box in ${proof.plan} is ticked`,
    proof.review && "the reviewer approved",
  ].flatMap((fact) => fact || []);
}

/** What a loop's ending rests on. */
export function describeProof(loop: Loop): string | undefined {
  const { definition, checks } = loop;
  const claimed = loop.status === "completed" && loop.claimed;
  if (isWorklist(definition)) return undefined;
  if (!claimed && checks.length === 0 && loop.status === "completed" && definition.kind === "goal") {
    return "Nothing was proved: it ran its turns; add --verify to have the work checked.";
  }
  if (!claimed) return checks.length > 0 ? `Checks when last run: ${checks.map(describeCheck).join("; ")}.` : undefined;
  const proved = provedFacts(loop);
  if (proved.length > 0) return `Proved: ${proved.join("; ")}.`;
  return "Nothing was proved: completed on the agent's word; add --verify to have it checked.";
}

function nextMove(loop: Loop): Line {
  const resume = resumeCommand(loop);
  if (loop.status === "completed") return `/loop-report ${loop.id} has the details.`;
  if (loop.status === "blocked" && loop.definition.kind !== "schedule") return "Your next message here resumes it.";
  if (loop.status === "needs-review") return `Look it over with /loop-report ${loop.id}; ${resume} continues.`;
  if (loop.status === "stalled") return `Give the agent a hint, then ${resume}`;
  return `To continue: ${resume}`;
}

export function describeOutcome(loop: Loop): string {
  const { status, reason } = loop;
  const pausedAs = status === "paused" ? status : `paused (${status})`;
  const verb = isActive(loop)
    ? `is ${status}`
    : isPaused(loop)
      ? pausedAs
      : ["completed", "cancelled"].includes(status)
        ? status
        : `stopped (${status})`;
  return sentence(`${labelOf(loop)} ${verb}${reason ? `: ${reason}` : ""}`);
}

function looseEnds(loop: Loop): Line[] {
  const { steps, findings, explanation, feedback } = loop;
  const refused = loop.status !== "blocked" && feedback.objections;
  return [
    refused && `Last claim refused: ${describeObjections(refused)}.`,
    listed("Open", steps.open),
    listed("Dropped", steps.dropped),
    listed("Unaccounted for", steps.unaccounted),
    !refused && findings.length > 0 && `Test changes: ${findings.slice(0, 5).map(describeFinding).join("; ")}`,
    !refused && explanation && `The agent says: ${clip(explanation, 400)}`,
  ];
}

export function endingNotice(loop: Loop): string {
  return lines(
    describeOutcome(loop),
    describeProgress(loop, loop.updatedAt),
    describeProof(loop),
    ...looseEnds(loop),
    nextMove(loop),
  );
}

export function statusNotice(loop: Loop, now: number): string {
  const { definition } = loop;
  return lines(
    describeOutcome(loop),
    `${definition.kind === "rule" ? "Goal" : definition.kind === "goal" ? "Task" : "Prompt"} (id ${loop.id}): ${purposeOf(loop)}`,
    definition.kind === "schedule" && `Schedule: ${describeSchedule(definition)}; ${describeNextRun(loop, now)}.`,
    describeProgress(loop, now),
    ...(isActive(loop) ? describeTerms(loop) : [describeProof(loop)]),
    ...looseEnds(loop),
    isActive(loop) ? howToStop(loop) : nextMove(loop),
  );
}

export function listLine(loop: Loop, now: number): string {
  const { definition, iteration } = loop;
  const schedule = definition.kind === "schedule" ? describeSchedule(definition) : `${labelOf(loop)}, after each turn`;
  const name = definition.kind === "schedule" ? `${definition.name} (${loop.id})` : loop.id;
  return `${name} · ${schedule} · ${describeNextRun(loop, now)} · ran ${iteration}× · ${clip(purposeOf(loop), 50)}`;
}
