import { describe, expect, test } from "vitest";
import { shownLoops } from "../../src/messages/live/view.ts";
import { NOW, SCHEDULE } from "../support/views.ts";
import { START, sampleLoop, stopped } from "./samples.ts";

describe("which loops are shown", () => {
  const ids = (states, seenAt = 0) => shownLoops(states.map(sampleLoop), "ses_1", seenAt).map(({ id }) => id);

  test("those of this conversation, with the one at work first", () => {
    const loops = [
      { id: "paused", ...stopped("paused") },
      { id: "schedule", ...SCHEDULE },
      { id: "moved", sessionId: "ses_2", pastSessions: ["ses_1"] },
      { id: "elsewhere", sessionId: "ses_2" },
    ];
    expect(ids(loops)).toEqual(["moved", "schedule", "paused"]);
  });

  test("an ending stays until the user has been back, and a pause for longer", () => {
    const loops = ["completed", "max-iterations", "cancelled", "paused"].map((id) => ({ id, ...stopped(id) }));
    expect(ids(loops, START)).toEqual(["completed", "max-iterations", "paused"]);
    expect(ids(loops, NOW + 1)).toEqual(["paused"]);
    expect(ids([...loops, { id: "next", startedAt: NOW + 1 }])).toEqual(["next", "paused"]);
  });
});
