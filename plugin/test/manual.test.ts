import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { reference } from "../../scripts/reference.ts";
import { PACKAGE_ROOT } from "../src/system/package.ts";

const DOCS = join(PACKAGE_ROOT, "docs");
const PAGES = ["../README.md", ...readdirSync(DOCS, { recursive: true }).filter((name) => name.endsWith(".md"))];

const anchorsOf = (path) =>
  [...readFileSync(path, "utf8").matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

test("the reference is current", () => expect(reference()).toMatchFileSnapshot(join(DOCS, "reference.md")));

test.each(PAGES)("every link in %s leads somewhere", (page) => {
  const from = join(DOCS, page);
  const broken = [...readFileSync(from, "utf8").matchAll(/\]\((?!https:)([^)#]*)#?([^)]*)\)/g)].filter(
    ([, file, anchor]) => {
      const to = file ? join(dirname(from), file) : from;
      return !existsSync(to) || (anchor && !anchorsOf(to).includes(anchor));
    },
  );
  expect(broken.map(([link]) => link)).toEqual([]);
});
