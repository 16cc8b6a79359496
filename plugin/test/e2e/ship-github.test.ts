import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { type GitHubRig, startGitHub } from "./forges/github.ts";
import { GH, needsGh } from "./forges/programs.ts";
import { does, openClone } from "./pull-support.ts";
import { testWholeNight } from "./ship-cases.ts";

let github: GitHubRig;
beforeAll(async () => {
  if (GH) github = await startGitHub({ pageSize: 2 });
});
afterAll(() => github?.stop());
beforeEach(needsGh);

testWholeNight(() => github);

test("a forge that fails as the pull request is opened is tried again", async () => {
  const turns = [[/Task:\nAdd a/, does("touch a")]];
  const { repo, run } = await openClone(github, turns, { settings: { ciWait: "1s" } });
  github.trouble("broken", "/pulls");
  github.trouble("cut", "/check-runs");
  const { code, stdout } = await run("--pr", "Add a");
  expect([code, stdout.match(/Next try/g)?.length, (await repo.pulls()).length]).toEqual([0, 2, 1]);
});
