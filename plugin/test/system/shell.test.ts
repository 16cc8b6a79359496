import { getEventListeners } from "node:events";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { tempFolder } from "../support/folders.ts";
import { DETACHED, ended, expectCancelToEnd, expectOurDeathToEnd, GRANDCHILD, pidIn, run } from "./support.ts";

describe.skipIf(process.platform === "win32")("runShell", () => {
  test("gives the exit code and both streams in order", async () => {
    expect(await run("echo 1; echo 2 >&2; echo 3; echo 4 >&2; exit 3")).toEqual({
      outcome: "exited",
      exitCode: 3,
      notFound: false,
      output: "1\n2\n3\n4\n",
      truncated: false,
      durationMs: expect.any(Number),
    });
  });

  test("runs in the folder, with variables added to ours and kept as text", async () => {
    const cwd = tempFolder();
    const { output } = await run(`pwd; echo "$LOOP_ITEM"; echo "$HOME"`, { cwd, env: { LOOP_ITEM: "$(date); `x`" } });
    expect(output).toBe(`${cwd}\n$(date); \`x\`\n${process.env.HOME}\n`);
  });

  test.each([
    [`echo "it's" '"quoted"' # comment`, `it's "quoted"\n`],
    ["cat <<END\ntwo\nlines\nEND", "two\nlines\n"],
    ['echo "$# [$1]"', "0 []\n"],
    ["cat; read answer || echo no input", "no input\n"],
    ["true & wait; echo waited", "waited\n"],
    ["", ""],
  ])("runs %j as typed", async (command, output) => {
    expect(await run(command)).toMatchObject({ exitCode: 0, output });
  });

  test("tells a missing command from a failing one", async () => {
    expect(await run("no-such-command-here")).toMatchObject({ exitCode: 127, notFound: true });
    expect(await run("echo 'command not found'; false")).toMatchObject({ exitCode: 1, notFound: false });
    expect(await run("echo 'unclosed")).toMatchObject({ exitCode: 2, notFound: false });
  });

  test("reports a shell that can't start", async () => {
    const failure = { outcome: "exited", exitCode: null, output: expect.stringContaining("Could not start") };
    expect(await run("true", { cwd: join(tempFolder(), "gone") })).toMatchObject(failure);
    expect(await run("echo \0")).toMatchObject(failure);
  });

  test("takes a timeout too long for a timer as a long one", async () => {
    expect(await run("sleep 0.1", { timeoutMs: 2 ** 40 })).toMatchObject({ outcome: "exited", exitCode: 0 });
  });

  test("keeps the head and tail of long output, in whole characters", async () => {
    const result = await run("echo first; yes 😀é | head -n 500000; echo last", { maxBytes: 1001 });
    expect(result.truncated).toBe(true);
    expect(result.output).toMatch(/^first\n[😀é\n]+\[… output cut …\][😀é\n]+last\n$/u);
    expect(Buffer.byteLength(result.output)).toBeLessThanOrEqual(1001);
  });

  test("cuts nothing at exactly the limit", async () => {
    expect(await run("printf 12345", { maxBytes: 5 })).toMatchObject({ output: "12345", truncated: false });
  });

  test("times out on endless output", async () => {
    const result = await run("yes", { timeoutMs: 300, maxBytes: 100 });
    expect(result).toMatchObject({ outcome: "timeout", exitCode: null });
    expect(result.output.length).toBeLessThanOrEqual(100);
  });

  test.each([
    ["a grandchild", GRANDCHILD],
    ["a process that ignores SIGTERM", `trap '' TERM; ${GRANDCHILD}`],
  ])("cancelling ends %s", (_, command) => expectCancelToEnd(command));

  test("a timeout ends a grandchild", async () => {
    const cwd = tempFolder();
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
    onTestFinished(() => void vi.useRealTimers());
    const result = run(GRANDCHILD, { cwd });
    const pid = await pidIn(cwd);
    vi.advanceTimersToNextTimer();
    expect(await result).toMatchObject({ outcome: "timeout" });
    await ended(pid);
  });

  test("starts nothing once cancelled, and leaves no listener behind", async () => {
    const cwd = tempFolder();
    expect(await run("touch ran", { cwd, signal: AbortSignal.abort() })).toMatchObject({ outcome: "cancelled" });
    expect(existsSync(join(cwd, "ran"))).toBe(false);
    const { signal } = new AbortController();
    await run("true", { signal });
    expect(getEventListeners(signal, "abort")).toEqual([]);
  });

  test("the command's exit ends a background child that holds the output", async () => {
    const result = await run("sleep 300 & echo $!");
    expect(result).toMatchObject({ outcome: "exited", exitCode: 0, output: expect.stringMatching(/^\d+\n$/) });
    await ended(Number(result.output));
  });

  test("a daemon that has left the tree can't hold up the result", async () => {
    const cwd = tempFolder();
    const result = await run(`${DETACHED}; echo done`, { cwd, env: { LEAVE: "1" } });
    process.kill(await pidIn(cwd));
    expect(result).toMatchObject({ outcome: "exited", exitCode: 0, output: "done\n" });
  });

  test("our own death by SIGKILL ends a grandchild", () => expectOurDeathToEnd(GRANDCHILD));
});
