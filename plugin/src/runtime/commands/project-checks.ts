import type { Definition } from "../../engine/definition.ts";
import { define } from "../../engine/presets.ts";
import { detectLintCommands, detectTestCommand } from "../../inputs/project-checks.ts";
import type { Terms } from "../../options/terms.ts";
import { checksOfTests } from "../../proofs/checks/spec.ts";
import { describeBarred } from "../../proofs/results.ts";
import type { Call } from "./call.ts";

export function hasTestCheck({ proofs }: Definition): boolean {
  return proofs.checks !== undefined && checksOfTests(proofs.checks).length > 0;
}

/** A loop that judges the agent's claims or ideas, and was given no check, has the project's own. */
export async function withProjectChecks(
  { project: { host }, sessionId }: Call,
  terms: Terms,
): Promise<{ definition: Definition; remarks: string[] }> {
  const definition = define(terms);
  const { signal, options } = definition;
  const isJudged = signal.type === "idea" || (signal.type === "checklist" && signal.readsStatus);
  const needsCheck = isJudged && !options.verify?.length && !options.planChecks?.all.length && !options.noChecks;
  if (!needsCheck) return { definition, remarks: [] };
  const [tests, lints] = [detectTestCommand(host.directory), detectLintCommands(host.directory)];
  const barred: string[] = [];
  for (const command of [tests ?? [], lints].flat())
    if (!(await host.mayRunUnasked?.(sessionId, command).catch(() => false))) barred.push(command);
  const testCommand = tests && !barred.includes(tests) ? tests : undefined;
  const lintCommands = lints.filter((command) => !barred.includes(command));
  return {
    definition: define({ ...terms, options: { ...options, testCommand, lintCommands } }),
    remarks: barred.map(describeBarred),
  };
}
