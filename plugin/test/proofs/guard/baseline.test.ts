import { describe, expect, it } from "vitest";
import { findChanges } from "../../../src/proofs/tests/guard/index.ts";
import { writeFiles } from "../../support/folders.ts";
// A project, the store that a release made of it, some edits, and what that release found. Never regenerate it.
import released from "./baseline-v1.json" with { type: "json" };
import { createProject } from "./project.ts";

describe("a baseline stored in format 1", () => {
  const open = () => {
    const project = createProject(released.before, released.options);
    writeFiles(project.scope.store, released.store);
    return project;
  };

  it("finds nothing in the project that it was taken of", async () => {
    expect(await findChanges(open().scope)).toEqual([]);
  });

  it("gives the findings that it gave then", async () => {
    const { scope, write } = open();
    write(released.after);
    expect(await findChanges(scope)).toEqual(released.findings);
  });
});

it.for([
  ['{"version":2,"files":[]}', "from another version"],
  ['{"version":1,"fi', "no readable baseline"],
])("refuses the baseline %s", async ([text, message]) => {
  const { scope } = createProject({});
  writeFiles(scope.store, { "test-guard/baseline.json": text });
  await expect(findChanges(scope)).rejects.toThrow(message);
});
