const boxes = (mark, steps) => steps.map((step) => `- [${mark}] ${step}\n`).join("");

export const working = (completed = [], open = []) =>
  `## Completed\n${boxes("x", completed)}\n## Next Steps\n${boxes(" ", open)}\nSTATUS: IN_PROGRESS`;

export const done = (...completed) =>
  `## Completed\n${boxes("x", completed)}\nSTATUS: COMPLETE\n\n<promise>DONE</promise>`;

export const blocked = (need) => `STATUS: BLOCKED\n${need}`;

/** Long enough to be read on the second thread. */
export const lengthy = (reply) => `${"A line of the log, as the agent quotes it.\n".repeat(1000)}\n${reply}`;
