import { readdirSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { hasPanel, PanelLease } from "../../src/store/panels.ts";
import { tempFolder } from "../support/folders.ts";

afterEach(() => vi.useRealTimers());

test("a project has a panel until the last one goes", () => {
  const records = { root: tempFolder() };
  const [one, other] = [new PanelLease(records), new PanelLease(records)];
  expect(hasPanel(records)).toBe(false);
  one.renew();
  other.renew();
  one.release();
  expect(hasPanel(records)).toBe(true);
  other.release();
  expect(hasPanel(records)).toBe(false);
  other.renew();
  expect(hasPanel(records)).toBe(true);
});

test("the lease of a terminal that was killed runs out, and is cleared away", () => {
  const records = { root: tempFolder() };
  new PanelLease(records).renew();
  vi.setSystemTime(Date.now() + 11_000);
  expect(hasPanel(records)).toBe(false);
  new PanelLease(records).release();
  expect(readdirSync(join(records.root, "panels"))).toEqual([]);
});
