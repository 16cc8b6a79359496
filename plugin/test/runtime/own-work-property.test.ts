// Plans and metric loops on real git, beside a user who does as they please. Each line that anybody writes is a token.

import fc from "fast-check";
import { expect, test } from "vitest";
import { isActive } from "../../src/engine/loop.ts";
import { blocked, done, working } from "../support/replies.ts";
import { gate, Night } from "./night.ts";

const SLOTS = 40;
const SHARED = Array.from({ length: SLOTS }, (_, slot) => `slot ${slot}\n.\n.\n`).join("");
const RUNS = Number(process.env.OWN_WORK_RUNS ?? 3);
const SEED = Number(process.env.OWN_WORK_SEED ?? 1);

const tokensIn = (text, who) => text.match(new RegExp(`${who}-\\d+\\b`, "g")) ?? [];

class Play extends Night {
  /** The user's tokens that belong in the folder. */
  mine = new Set(["user-0"]);
  /** By task or idea, the tokens of its latest try. */
  tries = new Map();
  /** The agent's tokens that the user has stashed, rewritten or committed. */
  taken = new Set();
  #count = 0;

  constructor() {
    super({ "PLAN.md": "- [ ] A\n- [ ] B\n- [ ] C\n", shared: SHARED, cost: "100\n", ".gitignore": ".env\n" });
    this.write({ ".env": "user-0\n" });
  }

  token(who) {
    const token = `${who}-${++this.#count}`;
    if (who === "user") this.mine.add(token);
    return token;
  }

  inSlot = (token) => ({ shared: this.read("shared").replace(/^slot \d+$/m, token) });
  files = () =>
    this.sh("find . -name .git -prune -o -name .opencode -prune -o -type f -print | sort | xargs tail -n +1");
  tracked = () => this.sh("git diff HEAD");

  /** The user makes what they commit their own. */
  commitAll() {
    this.sh("git add -A -- . ':!PLAN.md' ':!*.env' 2>/dev/null; git reset -q -- PLAN.md .env");
    for (const token of tokensIn(this.sh("git diff --cached"), "agent")) this.taken.add(token);
    this.git("commit", "--allow-empty", "--no-verify", "-m", "Mine");
  }
}

const AGENT = {
  edits: (play, token) => play.write(play.inSlot(token)),
  creates: (play, token) => play.write({ [token]: `${token}\n` }),
  commits: (play, token) => play.commit({ [token]: `${token}\n` }, "The agent's own"),
  stagesAll: (play, token) => play.sh(`echo ${token} > ${token}; git add -A`),
  unignores: (play, token) => play.write({ ".gitignore": `${token}\n` }),
  resets(play, token) {
    // With a dirty tree, the agent itself would destroy the user's bytes.
    const isSafe = !play.tracked() && play.git("log", "-1", "--format=%b").includes("Auto-Loop:");
    if (isSafe && play.git("log", "-1", "--format=%s").length === 1) play.git("reset", "--hard", "HEAD~1");
    AGENT.creates(play, token);
  },
};

const USER = {
  rests: () => {},
  edits: (play) => play.write(play.inSlot(play.token("user"))),
  drafts: (play, token = play.token("user")) => play.write({ [token]: `${token}\n` }),
  commits: (play, token = play.token("user")) => play.commit({ [token]: `${token}\n` }, "Mine"),
  commitsAll: (play) => play.commitAll(),
  rewritesTheAgent(play) {
    const [token] = tokensIn(play.tracked().match(/^\+.*/gm)?.join("\n") ?? "", "agent");
    if (!token || !play.read("shared").includes(`${token}\n`)) return;
    play.taken.add(token);
    play.write({ shared: play.read("shared").replace(`${token}\n`, `${play.token("user")}\n`) });
  },
  stashes(play) {
    const before = play.files();
    play.sh("git stash -q -- shared cost");
    for (const token of tokensIn(before, "(user|agent)")) if (!play.files().includes(token)) play.taken.add(token);
  },
  switches: (play) => play.git("switch", "-C", "elsewhere"),
};

const oneOf = (acts) => fc.constantFrom(...Object.keys(acts));
const turns = fc.record({
  calls: fc.array(fc.record({ agent: oneOf(AGENT), after: oneOf(USER) }), { minLength: 1, maxLength: 2 }),
  goesWell: fc.boolean(),
  end: fc.constantFrom("claims", "claims", "claims", "works", "esc", "kill", "hook-fails", "stop-in-hook"),
  meanwhile: oneOf(USER),
});

/** Does what a pause asks for. Gives false for an ending. */
async function goOn(play, branch) {
  const { status, reason } = await play.stopped();
  expect(status, reason).not.toBe("error");
  if (status !== "paused") return false;
  if (play.git("branch", "--show-current") !== branch) {
    // It is the user who brings those commits to the loop's branch.
    for (const token of tokensIn(play.git("diff", branch, "HEAD"), "agent")) play.taken.add(token);
    play.git("switch", "-C", branch);
  }
  if (/same lines|untracked/.test(reason)) play.commitAll();
  expect(await play.resume()).not.toMatch(/can't/);
  return true;
}

async function playTurn(play, isPlan, { calls, goesWell, end, meanwhile }) {
  await play.prompt();
  const { plan, round, budget } = play.loop;
  const name = plan.current?.key ?? `idea ${round.since}`;
  if (budget.iteration === round.since + 1) play.tries.set(name, []);
  for (const { agent, after } of calls) {
    const token = play.token("agent");
    const command = agent === "commits" ? "git commit" : agent === "resets" ? "git reset" : "edit";
    const work = () => {
      AGENT[agent](play, token);
      if (!isPlan) play.write({ cost: `${Number(play.read("cost")) + (goesWell ? -1 : 1)}\n` });
    };
    await play.it.toolCall(work, "ses", { command });
    // Each rewrite of .gitignore replaces the one before.
    if (agent !== "unignores") play.tries.get(name).push(token);
    USER[after](play);
  }
  if (end === "esc") await play.esc();
  else if (end === "kill") await play.kill();
  else if (end === "hook-fails") play.hook("pre-commit", 'rm "$0"; exit 1');
  const hold = isPlan && goesWell && end === "stop-in-hook" && gate(play);
  if (hold) {
    play.sh("rm -f .git/go .git/held");
    play.hook("pre-commit", `rm "$0"; ${hold.script}`);
  }
  if (end === "works") play.reply(working([], ["More"]));
  else if (end !== "esc" && end !== "kill")
    play.reply(goesWell || !isPlan ? `IDEA: ${name}\n${done("More")}` : blocked("A key"));
  if (hold) {
    await play.until(() => play.read(".git/held") === "" || play.hasPrompt || !isActive(play.loop));
    const [head, isHeld] = [play.git("rev-parse", "HEAD"), play.read(".git/held") === ""];
    if (isHeld) await play.type("/loop-pause").then(() => play.stopped());
    play.sh("touch .git/go; rm -f .git/hooks/pre-commit");
    expect(play.git("rev-parse", "HEAD")).toBe(head);
  }
  if (end !== "kill" && isActive(play.loop)) return;
  if (end !== "kill") await play.stopped();
  USER[meanwhile](play);
  if (end !== "kill") return;
  const before = play.files();
  play.reopen();
  await play.type("/auto-loop");
  await play.stopped();
  expect(play.files(), "opening a host changes no file").toBe(before);
}

function expectNothingOfTheUsersLostOrCommitted(play) {
  const files = play.files();
  expect([...play.mine].filter((token) => !play.taken.has(token) && !tokensIn(files, "user").includes(token))).toEqual(
    [],
  );
  const committed = play.git("log", "--all", "--format=", "--patch", "--unified=0", "--grep=Auto-Loop:");
  expect(tokensIn(committed.match(/^[-+].*/gm)?.join("\n") ?? "", "user")).toEqual([]);
}

function expectReportsToAgree(play) {
  const { id, plan, proof, status } = play.loop;
  const own = (name) => play.tries.get(name)?.filter((token) => !play.taken.has(token)) ?? [];
  const [inFiles, inHead] = [play.files(), play.sh("git grep -h agent- HEAD || true")].map((text) =>
    tokensIn(text, "agent"),
  );
  for (const { key, status, commit } of plan.tasks) {
    expect(play.read("PLAN.md")).toContain(`[${status === "done" ? "x" : " "}] ${key}`);
    if (status === "set-aside") expect(own(key).filter((token) => [...inFiles, ...inHead].includes(token))).toEqual([]);
    if (status !== "done") continue;
    expect(own(key).filter((token) => !inFiles.includes(token) || !inHead.includes(token))).toEqual([]);
    play.git("merge-base", "--is-ancestor", commit, "HEAD");
  }
  if (!proof.baselines.measure || status === "paused") return;
  expect(proof.baselines.measure.best[0]).toBe(Number(play.read("cost")));
  const ideas = play.it.records.journal(id).filter(({ type, title }) => type === "settled" && play.tries.has(title));
  for (const { title, kept } of ideas)
    expect(own(title).filter((token) => inFiles.includes(token) !== kept)).toEqual([]);
}

const nights = fc.sample(fc.array(turns, { minLength: 5, maxLength: 5 }), { seed: SEED, numRuns: RUNS * 2 });

test.each(nights.map((script, index) => [index % 2 ? "metric loop" : "plan", index, script]))(
  "the %s of night %i touches only its own work, and its reports agree with the files",
  async (kind, _, script) => {
    const play = new Play();
    const isPlan = kind === "plan";
    await play.type(`/auto-loop --max ${script.length} ${isPlan ? "--tasks PLAN.md" : '--minimize "cat cost"'}`);
    const branch = play.git("branch", "--show-current");
    const left = [...script];
    for (let pauses = 0; ; ) {
      await play.until(() => play.hasPrompt || !isActive(play.loop));
      expectNothingOfTheUsersLostOrCommitted(play);
      if (play.hasPrompt)
        await playTurn(play, isPlan, left.shift() ?? { calls: [], goesWell: true, end: "claims", meanwhile: "rests" });
      else if (await goOn(play, branch)) expect(++pauses, play.loop.reason).toBeLessThan(30);
      else break;
    }
    expectReportsToAgree(play);
  },
  180_000,
);
