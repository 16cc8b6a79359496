import { realpathSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { checkoutsHome, makeItemsFolder } from "../../src/store/private-folder.ts";
import { tempFolder } from "../support/folders.ts";

afterEach(() => vi.unstubAllEnvs());

test.each([
  [".local/state", "auto-loop-worktrees"],
  ["state", "state/auto-loop/worktrees"],
])("with the state in %s, no checkout lies in a hidden folder", (state, expected) => {
  const [home, project] = [realpathSync(tempFolder({})), tempFolder({})];
  for (const name of ["HOME", "USERPROFILE"]) vi.stubEnv(name, home);
  vi.stubEnv("XDG_STATE_HOME", join(home, state));
  expect(checkoutsHome()).toBe(join(home, expected));
  expect(join(makeItemsFolder(project), "..")).toBe(join(home, expected));
});
