import { MINUTE, START, sampleLoop } from "../messages/samples.ts";

export const NOW = START + 12 * MINUTE;
export const view = ({ orphaned = false, busy = false, ...state } = {}) => ({
  loop: sampleLoop(state),
  now: NOW,
  orphaned,
  busy,
});
export const sleeping = (minutes) => ({
  status: "waiting",
  phase: { name: "sleeping", until: NOW + minutes * MINUTE },
});

export const SCHEDULE = { preset: "schedule", iteration: 12, ...sleeping(3) };
