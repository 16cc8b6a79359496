import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { agents } from "../plugin/test/e2e/harness/agents.ts";
import { driverOf, type Headless } from "../plugin/test/e2e/harness/headless.ts";
import { Host } from "../plugin/test/e2e/harness/host.ts";
import { hosts, type Project } from "../plugin/test/e2e/harness/index.ts";
import { count, type Tally } from "./soak/agent.ts";
import { auditFiles, leftoverProcesses } from "./soak/audit.ts";
import { growthPerTurn } from "./soak/memory.ts";
import { PARALLEL_FILES } from "./soak/parallel.ts";
import { PLAN_FILES, Planner } from "./soak/planner.ts";
import { Random } from "./soak/random.ts";
import { RunningUser } from "./soak/runs.ts";
import { User } from "./soak/user.ts";

const CONVERSATIONS = 20;
const PROJECTS = 4;
/** A finished loop's cached record is a few hundred bytes for each of its turns. One kept reply would be 12 KB. */
const MOST_GROWTH_PER_TURN = 1500;
/** Measuring memory takes well under this, unless one of its loops never speaks or never stops. */
const MEMORY_TIMEOUT_MS = 600_000;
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
const [server, agent] = [
  hosts.find(({ name }) => name === values.host),
  agents.find(({ name }) => name === values.host),
];
const host = await (agent ? Host.start(driverOf(agent)) : server?.start({ timeoutMs: 120_000 }));
if (!host) throw new Error(`--host is one of: ${[...hosts, ...agents].map(({ name }) => name).join(", ")}`);
Object.assign(process.env, { XDG_STATE_HOME: host.state.directory, HOME: host.home.directory });

const random = new Random(Number(values.seed));
const tally: Tally = { counts: { turns: 0 }, violations: [] };
const files = { ".opencode/auto-loop.json": JSON.stringify(SETTINGS), "list.txt": "a\nb\nc\nd\ne\nf\n" };

interface Crowd {
  users: { act(): Promise<void>; comeBack?(): Promise<void> }[];
  /** Resolves to what is wrong afterwards. */
  kill(): Promise<string[]>;
  restart?(): Promise<void>;
}

async function inServer(host: Host): Promise<Crowd> {
  const projects: Project[] = [];
  for (let index = 0; index < PROJECTS; index++) projects.push(await host.project({ files }));
  const planner = new Planner(await host.project({ files: PLAN_FILES }), random.fork(), tally);
  const users = [
    ...Array.from(
      { length: CONVERSATIONS },
      (_, name) => new User(name, projects[name % PROJECTS], random.fork(), tally),
    ),
    planner,
  ];
  for (const user of users) await user.open();
  async function kill(): Promise<string[]> {
    await host.kill();
    await sleep(2000);
    return [
      ...projects.flatMap((project) => [...auditFiles(project), ...leftoverProcesses(project)]),
      ...planner.audit(),
    ];
  }
  return { users, kill, restart: () => host.restart() };
}

async function inRuns(host: Host, agent: Headless): Promise<Crowd> {
  const users: RunningUser[] = [];
  for (const own of [{}, {}, PLAN_FILES, PARALLEL_FILES]) {
    const project = await host.project({ files: { ...files, ...own } });
    users.push(new RunningUser({ host, agent, project, random: random.fork(), tally }));
  }
  return { users, kill: async () => (await Promise.all(users.map((user) => user.kill()))).flat() };
}

/** Lets the users act until the turn count is reached, and then kills the host under them. */
async function runUntilKilled({ users, kill }: Crowd, turn: number): Promise<void> {
  let alive = true;
  const act = async (user: Crowd["users"][number]): Promise<void> => {
    await user.comeBack?.();
    while (alive) await user.act();
  };
  // What a user was waiting for at the kill may never come, so they are not waited for.
  for (const user of users)
    act(user).catch((error) => alive && tally.violations.push(`the host failed a user: ${error}`));
  while (tally.counts.turns < turn && Date.now() < deadline) await sleep(20);
  await sleep(random.below(300));
  alive = false;
  tally.violations.push(...(await kill()));
}

async function checkMemory(folder: string): Promise<void> {
  const growth = await Promise.race([growthPerTurn(folder), sleep(MEMORY_TIMEOUT_MS, undefined)]);
  if (growth === undefined) tally.violations.push("a loop hung while memory was measured");
  else if (growth > MOST_GROWTH_PER_TURN) tally.violations.push(`growing memory: ${growth} bytes a turn`);
  tally.counts["heap growth in bytes a turn"] = growth ?? Number.NaN;
}

try {
  const crowd = await (agent ? inRuns(host, agent) : inServer(host));
  const killAt = [
    ...Array.from({ length: kills - 1 }, () => random.below(turns)).sort((one, other) => one - other),
    turns,
  ];
  for (const turn of killAt) {
    await runUntilKilled(crowd, turn);
    count(tally, "kills");
    console.log([`turn ${tally.counts.turns}: killed`, ...new Set(tally.violations)].join("\n  "));
    if (Date.now() >= deadline) break;
    await crowd.restart?.();
  }
  if (tally.counts.turns < turns)
    tally.violations.push(`only ${tally.counts.turns} turns ran in ${values.minutes} minutes`);
  if (agent && !tally.counts["parallel tasks done"]) tally.violations.push("no task of the parallel plan was done");

  // It does not depend on the host, and a run's process is short-lived.
  if (server) await checkMemory(host.home.path("memory"));
  console.log(`\n${values.host}, seed ${values.seed}, scripted model:`, tally.counts);
} finally {
  await host.stop();
}
console.log([...new Set(tally.violations)].join("\n") || "No violation.");
process.exit(tally.violations.length > 0 ? 1 : 0);
