import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { hosts, type Project } from "../plugin/test/e2e/harness/index.ts";
import { count, type Tally } from "./soak/agent.ts";
import { auditFiles, leftoverProcesses } from "./soak/audit.ts";
import { growthPerTurn } from "./soak/memory.ts";
import { PLAN_FILES, Planner } from "./soak/planner.ts";
import { Random } from "./soak/random.ts";
import { User } from "./soak/user.ts";

const CONVERSATIONS = 20;
const PROJECTS = 4;
/** A finished loop's cached record is a few hundred bytes for each of its turns. One kept reply would be 12 KB. */
const MOST_GROWTH_PER_TURN = 1500;
/** Measuring memory takes well under this, unless one of its loops never speaks or never stops. */
const MEMORY_TIMEOUT_MS = 180_000;
const SETTINGS = {
  retryDelayMs: 200,
  idleDelayMs: 0,
  cooldownMs: 0,
  selfPacedMin: "1s",
  selfPacedMax: "2s",
  promptTimeoutMs: 60_000,
};

const text = (standard: string) => ({ type: "string", default: standard }) as const;
const options = {
  host: text("opencode2"),
  seed: text("1"),
  turns: text("2000"),
  kills: text("20"),
  minutes: text("40"),
};
const { values } = parseArgs({ options });
const [turns, kills] = [Number(values.turns), Number(values.kills)];
const deadline = Date.now() + Number(values.minutes) * 60_000;
const driver = hosts.find(({ name }) => name === values.host);
if (!driver) throw new Error(`--host is one of: ${hosts.map(({ name }) => name).join(", ")}`);

const random = new Random(Number(values.seed));
const tally: Tally = { counts: { turns: 0 }, violations: [] };
const host = await driver.start({ timeoutMs: 120_000 });
process.env.XDG_STATE_HOME = host.state.directory;

/** Lets the users act until the turn count is reached, and then kills the host under them. */
async function runUntilKilled(users: (User | Planner)[], turn: number): Promise<void> {
  let alive = true;
  const act = async (user: User | Planner): Promise<void> => {
    await user.comeBack();
    while (alive) await user.act();
  };
  // What a user was waiting for at the kill may never come, so they are not waited for.
  for (const user of users)
    act(user).catch((error) => alive && tally.violations.push(`the host failed a user: ${error}`));
  while (tally.counts.turns < turn && Date.now() < deadline) await sleep(20);
  await sleep(random.below(300));
  alive = false;
  await host.kill();
  await sleep(2000);
}

try {
  const files = { ".opencode/auto-loop.json": JSON.stringify(SETTINGS), "list.txt": "a\nb\nc\nd\ne\nf\n" };
  const projects: Project[] = [];
  for (let index = 0; index < PROJECTS; index++) projects.push(await host.project({ files }));
  const users = Array.from(
    { length: CONVERSATIONS },
    (_, name) => new User(name, projects[name % PROJECTS], random.fork(), tally),
  );
  const planner = new Planner(await host.project({ files: PLAN_FILES }), random.fork(), tally);
  for (const user of [...users, planner]) await user.open();

  const killAt = [
    ...Array.from({ length: kills - 1 }, () => random.below(turns)).sort((one, other) => one - other),
    turns,
  ];
  for (const turn of killAt) {
    await runUntilKilled([...users, planner], turn);
    count(tally, "kills");
    tally.violations.push(...projects.flatMap(auditFiles), ...projects.flatMap(leftoverProcesses), ...planner.audit());
    console.log([`turn ${tally.counts.turns}: killed`, ...new Set(tally.violations)].join("\n  "));
    if (Date.now() >= deadline) break;
    await host.restart();
  }
  if (tally.counts.turns < turns)
    tally.violations.push(`only ${tally.counts.turns} turns ran in ${values.minutes} minutes`);

  const growth = await Promise.race([growthPerTurn(host.home.path("memory")), sleep(MEMORY_TIMEOUT_MS, undefined)]);
  if (growth === undefined) tally.violations.push("a loop hung while memory was measured");
  else if (growth > MOST_GROWTH_PER_TURN) tally.violations.push(`growing memory: ${growth} bytes a turn`);
  console.log(`\n${driver.name}, seed ${values.seed}, scripted model:`, {
    ...tally.counts,
    "heap growth in bytes a turn": growth,
  });
} finally {
  await host.stop();
}
console.log([...new Set(tally.violations)].join("\n") || "No violation.");
process.exit(tally.violations.length > 0 ? 1 : 0);
