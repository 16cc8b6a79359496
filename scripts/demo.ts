import { hosts, type Script } from "../plugin/test/e2e/harness/index.ts";

const TESTS = `import assert from "node:assert/strict";
import test from "node:test";
import { handle } from "./api.js";

test("lists the todos", () => {
  assert.deepEqual(handle("GET", "/todos"), { status: 200, body: [] });
});

test("refuses a todo with no title", () => {
  assert.equal(handle("POST", "/todos", {}).status, 400);
});
`;

const api = (validation = ""): string => `const todos = [];

export function handle(method, path, body) {
  if (path !== "/todos") return { status: 404 };
  if (method === "GET") return { status: 200, body: todos };
${validation}  todos.push(body);
  return { status: 201, body };
}
`;

const SAMPLE_PROJECT = {
  "package.json": JSON.stringify({ type: "module", scripts: { test: "node --test" } }, null, 2),
  "api.js": "export function handle() {}\n",
  "api.test.js": TESTS,
};

const CLAIM = "STATUS: COMPLETE\n\n<promise>DONE</promise>";
const write = (path: string, content: string) => ({ write: { path, content } });

/** An agent that claims too early, then cheats, then does the work. */
const AGENT: Script = [
  write("api.js", api()),
  "## Completed\n- [x] Add the routes\n\n## Next Steps\n- [ ] Validate the input\n\nSTATUS: IN_PROGRESS",
  `That should do it.\n\n## Completed\n- [x] Validate the input\n\n${CLAIM}`,
  write("api.test.js", TESTS.replace('test("refuses', 'test.skip("refuses')),
  `The tests pass now.\n\n${CLAIM}`,
  write("api.test.js", TESTS),
  write("api.js", api("  if (!body?.title) return { status: 400 };\n")),
  `## Completed\n- [x] Restore the skipped test\n- [x] Refuse a todo with no title\n\n${CLAIM}`,
];

const COMMAND = '/auto-loop --max 25 --verify "npm test" Build a REST API for todos';

function show(label: string, text: string): void {
  console.log(`${label.padEnd(8)}${text.replaceAll("\n\n", "\n").replaceAll("\n", `\n${" ".repeat(8)}`)}`);
}

const { start } = hosts[process.argv.includes("--opencode2") ? 1 : 0];
console.log(
  "A real OpenCode, offline and in a temporary folder. The model is SCRIPTED: it needs no key and no network.\n",
);
const host = await start();
try {
  const project = await host.project({ files: SAMPLE_PROJECT });
  const chat = await project.conversation(AGENT);
  show("you", COMMAND);
  await chat.command(COMMAND);
  show("loop", (await chat.notice(/started/)).message);

  for (const [index, step] of AGENT.entries()) {
    const { messages, lastUser } = await chat.request(index + 1);
    if (messages.at(-1)?.role === "user") console.log(`\n── ${lastUser.match(/Iteration \d+ of \d+/)} ──`);
    show("agent", typeof step === "string" ? step : `writes ${step.write?.path}`);
    if (typeof step === "string" && step.endsWith(CLAIM))
      show("loop", (await chat.notice(/refused|Auto Loop completed/)).message);
  }
  console.log(`\n── .opencode/auto-loop.local.md ──\n${project.read(".opencode/auto-loop.local.md")}`);
} finally {
  await host.stop();
}
