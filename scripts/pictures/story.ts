import type { Gate, Step } from "../../plugin/test/e2e/harness/index.ts";
import { done, working } from "../../plugin/test/support/replies.ts";

export const TASK = "Add token auth to the API";

const authTest = (call: string): string => `import assert from "node:assert";
import test from "node:test";
import { authorise } from "../src/auth.js";

${call}("rejects an expired token", () => {
  assert.equal(authorise({ expires: 0 }), 401);
});
`;

export const FILES = {
  "package.json": JSON.stringify({ type: "module", scripts: { test: "node --test --test-reporter=dot" } }),
  "src/auth.js": "export const authorise = () => 200;\n",
  "test/auth.test.js": authTest("test"),
};

const STEPS = [
  "Add the users table",
  "Hash passwords",
  "Add the login route",
  "Issue signed tokens",
  "Guard the private routes",
  "Reject expired tokens",
  "Document the endpoints",
];

function turn(path: string, content: string, input: number, reply: string): Step[] {
  return [
    { write: { path, content }, usage: { input, output: 120 } },
    { text: reply, usage: { input, output: 60 } },
  ];
}

const upTo = (steps: number): string => working(STEPS.slice(0, steps), STEPS.slice(steps));

/** An agent that works, skips a test to be done, is caught, and does it properly. It waits at `midway` in turn 3. */
export function story(midway: Gate): Step[] {
  const fixed = "export const authorise = ({ expires }) => (expires > Date.now() ? 200 : 401);\n";
  return [
    ...turn("src/users.js", "export const users = new Map();\n", 6000, upTo(2)),
    ...turn("src/login.js", "export const login = () => ({});\n", 11_000, upTo(4)),
    { text: "Next I will guard the private routes.", holdMidStream: midway, read: "src/auth.js" },
    ...turn("src/routes.js", "export const guarded = [];\n", 8000, upTo(5)),
    ...turn("docs/api.md", "# API\n", 5000, done(...STEPS)),
    ...turn("test/auth.test.js", authTest("test.skip"), 3000, done(...STEPS)),
    { write: { path: "src/auth.js", content: fixed } },
    ...turn("test/auth.test.js", authTest("test"), 7000, done(...STEPS)),
  ];
}
