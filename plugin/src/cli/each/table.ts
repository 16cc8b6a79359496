import { formatDollars } from "../../basics/quantities.ts";
import { clipToColumns, columnsOf } from "../../system/columns.ts";
import { plainText } from "../../system/terminal.ts";

export interface Row {
  item: string;
  outcome: string;
  branch?: string;
  cost: number;
}

function cellsOf(rows: Row[]): string[][] {
  const total = rows.reduce((sum, { cost }) => sum + cost, 0);
  return [
    ["Item", "Outcome", "Branch", "Cost"],
    ...rows.map(({ item, outcome, branch = "", cost }) => [
      clipToColumns(plainText(item), 50),
      outcome,
      branch,
      formatDollars(cost),
    ]),
    ["Total", "", "", formatDollars(total)],
  ];
}

export function textTable(rows: Row[]): string {
  const cells = cellsOf(rows);
  const widths = cells.reduce<number[]>(
    (most, row) => row.map((cell, i) => Math.max(columnsOf(cell), most[i] ?? 0)),
    [],
  );
  const line = (row: string[]): string =>
    row.map((cell, i) => cell + " ".repeat((widths[i] ?? 0) - columnsOf(cell))).join("  ");
  return cells.map((row) => line(row).trimEnd()).join("\n");
}

export function markdownTable(rows: Row[]): string {
  const lines = cellsOf(rows).map((row) => `| ${row.map((cell) => cell.replace(/[\\|*_`<[]/g, "\\$&")).join(" | ")} |`);
  return lines.toSpliced(1, 0, "|---|---|---|--:|").join("\n");
}
