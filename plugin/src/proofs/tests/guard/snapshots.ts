import type { Finding } from "../../results.ts";
import { takePairs } from "./lists.ts";
import { report, type Spot, wholeFile } from "./report.ts";
import type { Change, Version } from "./version.ts";

interface Snapshot extends Spot {
  name?: string;
  value: string;
}

/** The line that starts an entry in a file of many snapshots: Jest, Vitest and Node, then syrupy. */
const ENTRY = /^exports\[`(.*)`\] = |^# name: (.*)/;

/** Snapshots may be added, renamed and moved. A removed one counts, since the next run writes it afresh. */
export function compareSnapshots(changes: Change[]): Finding[] {
  const before = new Set(changes.flatMap(({ path, before }) => readSnapshots(path, before)));
  const after = new Set(changes.flatMap(({ path, after }) => readSnapshots(path, after)));
  takePairs(before, after, ({ file, name, value }) => `${file}\0${name}\0${value}`);
  takePairs(before, after, ({ value }) => value);
  const rewritten = takePairs(before, after, ({ file, name }) => `${file}\0${name}`);
  const label = ({ name }: Snapshot): string => (name === undefined ? "the snapshot" : `snapshot "${name}"`);
  return [
    ...rewritten.map(([old, now]) => report("snapshot", `${label(old)} was rewritten`, old, now)),
    ...[...before].map((old) => report("snapshot", `${label(old)} was removed`, old)),
  ];
}

function readSnapshots(file: string, version: Version | undefined): Snapshot[] {
  if (!version) return [];
  const whole = wholeFile(file, version.text);
  if (whole.excerpt.length === 0) return [{ ...whole, value: version.hash }];
  const lines = whole.excerpt.map((line) => line.replace(/\r$/, ""));
  const starts = lines.flatMap((line, index) => (ENTRY.test(line) ? [index] : []));
  if (starts.length === 0) return [{ ...whole, value: lines.join("\n") }];
  return starts.map((start, n) => {
    const excerpt = lines.slice(start, starts[n + 1]);
    const [head = "", jest, syrupy] = ENTRY.exec(excerpt[0] as string) ?? [];
    return {
      file,
      line: start + 1,
      excerpt,
      name: jest ?? syrupy,
      value: excerpt.join("\n").slice(head.length).trim(),
    };
  });
}
