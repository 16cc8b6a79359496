import { PROGRAMS } from "../e2e/harness/installs.ts";

/** Installs a project's hosts before its workers start, so that a download happens once and under no timeout. */
export default function setup({ config }) {
  for (const host of Object.keys(config.provide.sorts)) PROGRAMS[host]?.();
}
