import { expect, test } from "vitest";
import { menuOf } from "../../../src/hosts/tui/menu.ts";
import { stopped } from "../../messages/samples.ts";
import { SCHEDULE, view } from "../../support/views.ts";

test.each([
  [{}, "loop-pause loop-stop loop-report"],
  [SCHEDULE, "loop-pause loop-now loop-stop loop-report"],
  [stopped("paused"), "loop-resume loop-stop loop-report"],
  [{ orphaned: true }, "loop-resume loop-stop loop-report"],
  [stopped("max-iterations"), "loop-resume loop-report"],
  [stopped("completed"), "loop-report"],
])("the menu offers what can be done (%#)", (state, commands) => {
  expect(menuOf([view(state)]).map(({ value }) => value)).toEqual(
    commands.split(" ").map((command) => ({ command, loopId: "a1b2c3" })),
  );
});
