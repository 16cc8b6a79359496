// A small parallel plan with its tests written first, which each host has to get through.
import { done } from "../support/replies.ts";

export const SIDE_BY_SIDE = {
  files: {
    "PLAN.md": "- [ ] Add a\n- [ ] Add b\n",
    "test/run.sh": 'for each in test/has-*; do test ! -e "$each" || sh "$each" || exit 1; done\n',
  },
  flags: ["--tasks", "PLAN.md", "--parallel", "2", "--tests-first", "--breaks", "0", "--verify", "sh test/run.sh"],
  changed: "PLAN.md\na\nb\ntest/has-a\ntest/has-b\n",
};

export function sideBySide({ messages, lastUser }) {
  if (lastUser.includes("You are reviewing")) return "VERDICT: APPROVED";
  const [, name] = lastUser.match(/Task:\nAdd (\w)/);
  const isAuthor = lastUser.includes("author of the tests");
  if (messages.at(-1).role === "tool") return isAuthor ? "Written." : done();
  return { shell: isAuthor ? `echo "grep -qx 1 ${name}" > test/has-${name}` : `echo 1 > ${name}` };
}
