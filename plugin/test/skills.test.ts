import { readdirSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { z } from "zod";

const FOLDER = new URL("../../skills/", import.meta.url);

/** The front matter of the Agent Skills specification. */
const frontMatter = z.strictObject({
  name: z
    .string()
    .max(64)
    .regex(/^[a-z0-9]+(-[a-z0-9]+)*$/),
  description: z.string().min(1).max(1024),
  license: z.string().optional(),
  compatibility: z.string().min(1).max(500).optional(),
  metadata: z.record(z.string(), z.string()).optional(),
  "allowed-tools": z.string().optional(),
});

test("there are two skills", () => {
  expect(readdirSync(FOLDER).sort()).toEqual(["auto-loop", "loop"]);
});

describe.each(readdirSync(FOLDER))("the skill %s", (name) => {
  const text = readFileSync(new URL(`${name}/SKILL.md`, FOLDER), "utf8");
  const [, head, body] = text.match(/^---\n(.*?)\n---\n(.*)$/s);

  test("is valid, is named as its folder, and says when to use it", () => {
    expect(frontMatter.parse(parse(head))).toMatchObject({ name, description: expect.stringMatching(/^Use when /) });
  });

  test("has a body of under 500 words", () => {
    expect(body.match(/\S+/g).length).toBeLessThan(500);
  });
});
