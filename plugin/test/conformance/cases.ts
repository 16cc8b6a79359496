import { inject, test } from "vitest";
import { hosts, piHost, simulatedHost } from "../e2e/harness/index.ts";
import { onEach } from "../e2e/support.ts";

/** By host, the sorts of case to run. vitest.config.ts has it for each project. */
const SORTS = inject("sorts");

/** Stands in for `test`, and declares nothing. */
const omit = Object.assign(() => {}, { each: () => omit, runIf: () => omit });

/**
 * Declares the same cases for each host. Every case runs on the simulated one, and its sort says where else:
 * - `test` is about the engine and the runtime.
 * - `hostTest` leans on an adapter or on what a real host does, so `npm run test:full` runs it on each.
 * - `smokeTest` is the one of those that `npm test` runs on OpenCode 1.
 */
export function onEachHost(title, cases, options?) {
  for (const kind of [simulatedHost, ...hosts, piHost].filter(({ name }) => name in SORTS)) {
    const sorts = ["test", "hostTest", "smokeTest"].map((sort) => [
      sort,
      SORTS[kind.name].includes(sort) ? test : omit,
    ]);
    onEach([kind])(title, (tools) => cases({ ...tools, ...Object.fromEntries(sorts), kind }), options);
  }
}
