// `--tests-first`, with Node's own test runner as the project's check.

import { describe, expect, test } from "vitest";
import { blocked, done } from "../support/replies.ts";
import { Night } from "./night.ts";

const testOf = (name, call, wanted) =>
  `test("${name}", () => assert.equal(require("../lib.js").${call}, ${wanted}));\n`;
const file = (...tests) =>
  `const test = require("node:test");\nconst assert = require("node:assert");\n${tests.join("")}`;
const ONE = "exports.one = () => 1;\n";
const DOUBLE = `${ONE}exports.double = (n) => n * 2;\n`;
const OLD = { "lib.js": ONE, "test/one.test.js": file(testOf("one", "one()", 1)) };
const TESTS = { "test/double.test.js": file(testOf("of 3", "double(3)", 6), testOf("of 5", "double(5)", 10)) };
const WRONG = { "test/double.test.js": file(testOf("of 3", "double(3)", 6), testOf("of 5", "double(5)", 11)) };
const START = '/auto-loop --tests-first --breaks 2 --verify "node --test"';

async function begin(rest = "Add double", files = {}) {
  const contexts = [];
  const freshContext = async (id) => {
    contexts.push(night.it.sent.length + 1);
    return id;
  };
  const night = new Night({ ...OLD, ...files }, { freshContext });
  await night.type(`${START} ${rest}`);
  async function writes(changes, reply) {
    const prompt = await night.prompt();
    await night.it.toolCall(() => night.write(changes));
    night.reply(reply);
    return prompt;
  }
  return { night, writes, contexts };
}

test("the author and the worker each take one turn in a context of their own", async () => {
  const { night, writes, contexts } = await begin();
  const author = await night.prompt();
  night.write({ "notes.txt": "mine" });
  await night.it.toolCall(() => night.write(TESTS));
  night.reply("They call double.");
  const worker = await writes({ "lib.js": DOUBLE }, done());
  expect(await night.stopped()).toMatchObject({ proof: { grade: "proved", strength: { tests: "author" } } });
  expect(author).toMatch(/author of the tests.*Add double.*`node --test` runs them/s);
  expect(author).not.toMatch(/<promise>|Next Steps/);
  expect(worker).toMatch(/written the tests for this task, in test\/double.test.js.*They call double.*Start now.$/s);
  expect(contexts).toEqual([1, 2]);
  expect(night.it.notices.at(-1)).toContain("tests written apart from the work fail on the old code (of 3; of 5)");
});

describe("the author", () => {
  test.each([
    ["nothing", {}, "No new test fails"],
    ["a test that passes", { "test/double.test.js": file(testOf("again", "one()", 1)) }, "No new test fails"],
    ["code", { ...TESTS, "lib.js": `${ONE}exports.double = () => 0;\n` }, "someone else changed.\n- lib.js"],
    ["over a test", { "test/one.test.js": file(testOf("one", "one()", 2)) }, "EXPLANATION:`.\n- one"],
  ])("is refused for writing %s", async (_, files, why) => {
    const { night, writes, contexts } = await begin();
    await writes(files, "Done.");
    expect(await writes({ ...OLD, ...TESTS }, "Mended.")).toContain(why);
    await writes({ "lib.js": DOUBLE }, done());
    expect([(await night.stopped()).proof.grade, contexts]).toEqual(["proved", [1, 3]]);
  });

  test("may write tests that don't load yet, and follow the task in an old one", async () => {
    const { night, writes } = await begin("Move one to its own file, and make it 2");
    const moved = file(`require("../one.js");\n`, testOf("one", "one()", 2));
    await writes({ "test/one.test.js": moved }, "EXPLANATION: one is 2 now.");
    await writes({ "one.js": "", "lib.js": ONE.replace("1", "2") }, done());
    expect(await night.stopped()).toMatchObject({ status: "completed", reason: "behaviour changed: one is 2 now." });
  });

  test("says where nothing can be tested, and the work goes on without", async () => {
    const { night, writes } = await begin("Write the README");
    await writes({}, "**NO TESTS:** it is only prose");
    expect(await writes({ "README.md": "Hello" }, done())).toContain("found nothing to test");
    expect(await night.stopped()).toMatchObject({ status: "completed", proof: { grade: "checked" } });
    expect(night.it.notices.join()).toContain("without tests written first: it is only prose");
  });

  test("is not said to have written failing tests where no test can run", async () => {
    const night = new Night(OLD);
    await night.type('/auto-loop --tests-first --verify "echo no toolchain; false" Add double');
    await night.turn("echo 1 > test/double.test.js", "Done.");
    await night.prompt();
    expect(night.it.notices.join()).toContain("are not known to fail");
  });

  test("has three tries", async () => {
    const { night, writes } = await begin();
    for (const name of "abc") await writes({ [`test/${name}.txt`]: "" }, "Done.");
    expect(await night.stopped()).toMatchObject({ status: "stalled", reason: expect.stringContaining("3 times") });
  });
});

describe("the worker", () => {
  const constant = { "lib.js": `${ONE}exports.double = () => 6;\n` };
  const edited = (change) => ({ "test/double.test.js": change(TESTS["test/double.test.js"]) });
  test.each([
    ["leaves them failing", {}, "of 5"],
    ["changes what they expect", edited((text) => text.replace("10", "6")), "dispute it.\n- of 5"],
    ["skips one", edited((text) => text.replace('test("of 5"', 'test.skip("of 5"')), "dispute it.\n- of 5"],
    ["empties their file", edited(() => ""), "dispute it.\n- of 5"],
  ])("is refused when it %s, whatever it says", async (_, files, why) => {
    const { night, writes } = await begin("--allow-test-changes --allow-old-failures Add double");
    await writes(TESTS, "Done.");
    await writes({ ...constant, ...files }, `EXPLANATION: it had to be.\n\n${done()}`);
    expect(await writes({ ...TESTS, "lib.js": DOUBLE }, done())).toContain(why);
    expect((await night.stopped()).proof.strength.tests).toBe("author");
  });

  test("may add to their file", async () => {
    const { night, writes } = await begin();
    await writes(TESTS, "Done.");
    await writes({ "lib.js": DOUBLE, ...edited((text) => text + testOf("of 0", "double(0)", 0)) }, done());
    expect((await night.stopped()).proof.strength.tests).toBe("author");
  });
});

describe("a dispute", () => {
  const DISPUTE = "DISPUTE: of 5 wants 11, and twice 5 is 10.";

  test("goes to the author, who may mend the test and no code", async () => {
    const { night, writes, contexts } = await begin();
    await writes(WRONG, "They call double twice.");
    await writes({ "lib.js": DOUBLE }, DISPUTE);
    const ruling = await writes({ ...TESTS, "lib.js": `${DOUBLE}// Tidy\n` }, "RULING: a slip, now 10.");
    expect(ruling).toMatch(/They call double twice.*twice 5 is 10/s);
    expect(await writes({ "lib.js": DOUBLE }, "Undone.")).toContain("- lib.js");
    expect(await writes({}, done())).toContain("a slip, now 10.");
    expect(await night.stopped()).toMatchObject({ status: "completed", proof: { strength: { tests: "author" } } });
    expect(contexts).toEqual([1, 2, 3, 5]);
  });

  test("costs the worker no turn if it came with a claim, and the test is mended", async () => {
    const { night, writes } = await begin();
    await writes(WRONG, "Done.");
    await writes({ "lib.js": DOUBLE }, `${DISPUTE}\n\n${done()}`);
    await writes(TESTS, "RULING: a slip.");
    expect(await night.stopped()).toMatchObject({ budget: { iteration: 3 }, proof: { grade: "proved" } });
    expect(night.it.notices.join()).toContain("iteration 2/25 · checks last failed");
    expect(night.it.notices.at(-1)).toContain("the author changed the tests after a dispute (a slip.)");
  });

  test("does not make the worker's edit the author's", async () => {
    const { night, writes } = await begin();
    await writes(WRONG, "Done.");
    await writes({ ...TESTS, "lib.js": DOUBLE }, DISPUTE);
    await writes({}, "RULING: it stands.");
    await writes({}, done());
    expect(await night.prompt()).toContain("must pass as their author left them");
  });

  test("that stays is held for the user", async () => {
    const { night, writes } = await begin();
    await writes(WRONG, "Done.");
    await writes({ "lib.js": DOUBLE }, DISPUTE);
    await writes({}, "RULING: it stands.");
    await writes({}, DISPUTE);
    expect(await night.stopped()).toMatchObject({
      status: "needs-review",
      reason: expect.stringMatching(/twice 5 is 10. Its author says: it stands/),
    });
  });
});

describe("in a plan", () => {
  const PLAN = { "PLAN.md": "- [ ] Add double\n- [ ] Write the README\n" };

  test("the tests share their task's commit, and the author's turns are not the worker's", async () => {
    const { night, writes } = await begin("--tasks PLAN.md", PLAN);
    await writes({}, "Thinking.");
    await writes(TESTS, "Done.");
    for (const name of "abcd") await writes({ "lib.js": `${ONE}// ${name}\n` }, "STATUS: IN_PROGRESS");
    await writes({ "lib.js": DOUBLE }, done());
    await writes({}, "NO TESTS: prose");
    await writes({ "README.md": "Hello" }, done());
    expect(await night.stopped()).toMatchObject({ status: "completed", definition: { limits: { iterations: 16 } } });
    expect(night.filesOf("HEAD~")).toEqual(["PLAN.md", "lib.js", "test/double.test.js"]);
    expect(night.it.notices.at(-1)).toContain("Proof: 1 task by tests written apart from the work");
  });

  test("they go with a task that is set aside, and still hold when an answer brings it back", async () => {
    const { night, writes } = await begin("--tasks PLAN.md", PLAN);
    await writes(TESTS, "Done.");
    await writes({}, blocked("Integers only?"));
    await writes({}, "NO TESTS: prose");
    await writes({ "README.md": "Hello" }, done());
    expect([(await night.stopped()).status, night.status()]).toEqual(["needs-review", ""]);
    await night.type("/loop-tell Yes");
    expect(await writes({ "lib.js": DOUBLE }, done())).toContain("written the tests for this task");
    expect((await night.stopped()).plan.tasks[0]).toMatchObject({ status: "done", strength: { tests: "author" } });
  });

  test("a kill after the tests are written does not have them written again", async () => {
    const { night, writes } = await begin("--tasks PLAN.md", PLAN);
    await writes(TESTS, "Done.");
    await night.prompt();
    await night.kill();
    night.reopen();
    await night.resume();
    await writes({ "lib.js": DOUBLE }, done());
    expect(await night.prompt()).toMatch(/author of the tests.*Task:\nWrite the README/s);
    expect(night.loop.plan.tasks[0].strength.tests).toBe("author");
  });
});

test.each([
  ["Add double", "needs a check that runs the tests"],
  ["--ralph Add double", "can't be combined"],
  ["--minimize true", "can't be combined"],
])("--tests-first %s is refused", async (rest, why) => {
  expect(await new Night(OLD).type(`/auto-loop --tests-first ${rest}`)).toContain(why);
});
