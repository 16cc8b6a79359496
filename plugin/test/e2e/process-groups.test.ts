import { describe, test } from "vitest";
import { DETACHED, expectCancelToEnd, expectOurDeathToEnd } from "../system/support.ts";

// The plugin finds these with `ps`, which `npm test` does without.
describe.skipIf(process.platform === "win32")("a command's child in its own process group", () => {
  test("ends on a cancel", () => expectCancelToEnd(DETACHED));
  test("ends on a cancel after a script's `kill 0`", () => expectCancelToEnd(`trap '' TERM; kill 0; ${DETACHED}`));
  test("ends on our own death by SIGKILL", () => expectOurDeathToEnd(DETACHED));
});
