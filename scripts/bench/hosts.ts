import { join } from "node:path";
import { CHECKOUT, type Host, type hosts, type ModelRequest, type Step } from "../../plugin/test/e2e/harness/index.ts";
import { atMost, type Figure, median, ms, reply, timed } from "./measure.ts";

type Driver = (typeof hosts)[number];

const FLOOR = join(CHECKOUT, "scripts", "bench", "floor");
export const TASK = "Port the pages";
export const ROUNDS = 10;
export const TURNS = 15;
const STARTS = 21;

/** Each turn writes a file and then replies, so that stall detection and checkpoints do their real work. */
export const playTurns = (_: ModelRequest, index: number): Step =>
  index % 2 ? reply(index >> 1) : { write: { path: `${index}.txt`, content: "x" } };

async function runTurns(host: Host, ours: boolean): Promise<ModelRequest[]> {
  const project = await host.project({ files: { "README.md": "A project\n" } });
  const chat = await project.conversation(playTurns);
  if (ours) {
    await chat.command(`/auto-loop --max ${TURNS} ${TASK}`);
    await chat.notice(/max-iterations/);
    for (const command of ["/auto-loop", "/auto-loop-help", "/loop-list", "/loop-report", "/cancel-auto-loop"])
      await chat.command(command);
  } else await chat.say(`floor ${TURNS}`);
  await chat.request(TURNS * 2);
  await chat.idle();
  return chat.requests;
}

/** The median time to a turn's first request, from the request that came `back` places before it. */
function timeToNextTurn(runs: ModelRequest[][], back: number): number {
  const spans = (requests: ModelRequest[]): number[] =>
    requests.flatMap(({ at }, index) => (index > 0 && index % 2 === 0 ? [at - requests[index - back].at] : []));
  // The first run warms the host up.
  return median(runs.slice(1).flatMap(spans));
}

async function plainRequestBytes(host: Host): Promise<number> {
  const chat = await (await host.project()).conversation(["Hello"]);
  await chat.say("Hi");
  return Buffer.byteLength((await chat.request(1)).raw);
}

/** From opening a project in a new process, which is when plugins load, to the first model request. */
async function startTime(host: Host): Promise<number> {
  const project = await host.project();
  await host.kill();
  await host.restart();
  return timed(async () => {
    const chat = await project.conversation(["Hello"]);
    await chat.say("Hi");
    await chat.request(1);
  });
}

export function compareRuns(name: string, runs: Record<"floor" | "ours", ModelRequest[][]>): Figure[] {
  const requests = runs.ours.flat();
  const overheads = requests
    .filter(({ lastUser }) => !lastUser.includes("Iteration 1 of"))
    // Claude Code puts reminders of its own in front.
    .map(({ lastUser }) => lastUser.slice(lastUser.indexOf("[auto-loop]")))
    .map((prompt) => Buffer.byteLength(prompt.replace(TASK, "").replace(/^- \[.\] .*\n/gm, "")));
  // The model answers at once, so a turn ends when its last request arrives.
  const [gap, floorGap] = [timeToNextTurn(runs.ours, 1), timeToNextTurn(runs.floor, 1)];
  const [turn, floorTurn] = [timeToNextTurn(runs.ours, 2), timeToNextTurn(runs.floor, 2)];
  const gaps = `${ms(gap - floorGap)} (${ms(gap)} against ${ms(floorGap)})`;
  return [
    { name: `${name}: added from the end of a turn to the next request`, value: gaps },
    { name: `${name}: a whole turn, with its checkpoint`, value: `${ms(turn)} against ${ms(floorTurn)}` },
    atMost(`${name}: model calls beyond the agent's turns`, requests.length - (ROUNDS + 1) * TURNS * 2, 0, String),
    atMost(`${name}: a continuation's bytes beyond task and steps`, Math.max(...overheads), 550, String),
  ];
}

export async function measureHost({ name, start }: Driver, plugin: string): Promise<Figure[]> {
  const [floor, ours] = [await start({ plugins: [FLOOR] }), await start({ plugins: [plugin] })];
  try {
    const added = (await plainRequestBytes(ours)) - (await plainRequestBytes(floor));
    const runs = { floor: [] as ModelRequest[][], ours: [] as ModelRequest[][] };
    for (let round = 0; round <= ROUNDS; round++) {
      runs.floor.push(await runTurns(floor, false));
      runs.ours.push(await runTurns(ours, true));
    }
    const starts: number[] = [];
    for (let round = 0; round < STARTS; round++) starts.push((await startTime(ours)) - (await startTime(floor)));

    return [
      ...compareRuns(name, runs),
      atMost(`${name}: bytes added to a request with no loop`, added, 1400, String),
      atMost(`${name}: added to the host's start`, median(starts), 100, ms),
    ];
  } finally {
    await Promise.all([floor.stop(), ours.stop()]);
  }
}
