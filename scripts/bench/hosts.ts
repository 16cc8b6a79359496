import { join } from "node:path";
import { CHECKOUT, type Host, type hosts, type ModelRequest } from "../../plugin/test/e2e/harness/index.ts";
import { atMost, type Figure, median, ms, reply, timed, times } from "./measure.ts";

type Driver = (typeof hosts)[number];

const FLOOR = join(CHECKOUT, "scripts", "bench", "floor");
const ROUNDS = 6;
const TURNS = 15;
const STARTS = 11;

/** Each turn writes a file and then replies, so that stall detection and checkpoints do their real work. */
async function runTurns(host: Host, ours: boolean): Promise<{ gaps: number[]; requests: ModelRequest[] }> {
  const project = await host.project({ files: { "README.md": "A project\n" } });
  const chat = await project.conversation((_, index) =>
    index % 2 ? reply(index >> 1) : { write: { path: `${index}.txt`, content: "x" } },
  );
  if (ours) {
    await chat.command(`/auto-loop --max ${TURNS} Port the pages`);
    await chat.notice(/max-iterations/);
    for (const command of ["/auto-loop", "/auto-loop-help", "/loop-list", "/loop-report", "/cancel-auto-loop"])
      await chat.command(command);
  } else await chat.say(`floor ${TURNS}`);
  await chat.request(TURNS * 2);
  await chat.idle();
  const { requests } = chat;
  // The model answers at once, so a turn ends when its last request arrives.
  return {
    requests,
    gaps: requests.flatMap(({ at }, index) => (index > 0 && index % 2 === 0 ? [at - requests[index - 1].at] : [])),
  };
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

export async function measureHost({ name, start }: Driver): Promise<Figure[]> {
  const [floor, ours] = [await start({ plugins: [FLOOR] }), await start()];
  try {
    const added = (await plainRequestBytes(ours)) - (await plainRequestBytes(floor));
    const gaps = { floor: [] as number[], ours: [] as number[] };
    const requests: ModelRequest[] = [];
    // The first round warms both up.
    for (let round = 0; round <= ROUNDS; round++) {
      const [base, run] = [await runTurns(floor, false), await runTurns(ours, true)];
      requests.push(...run.requests);
      if (round === 0) continue;
      gaps.floor.push(...base.gaps);
      gaps.ours.push(...run.gaps);
    }
    const starts: number[][] = [];
    for (let round = 0; round < STARTS; round++) starts.push([await startTime(floor), await startTime(ours)]);

    const overheads = requests
      .filter(({ lastUser }) => !lastUser.includes("Iteration 1 of"))
      .map(({ lastUser }) => Buffer.byteLength(lastUser.replace("Port the pages", "").replace(/^- \[.\] .*\n/gm, "")));
    const [gap, floorGap] = [median(gaps.ours), median(gaps.floor)];
    const [begin, floorBegin] = [1, 0].map((side) => median(starts.map((pair) => pair[side])));
    return [
      atMost(
        `${name}: end of a turn to the next request`,
        gap / floorGap,
        1.15,
        times,
        `${ms(gap)} against ${ms(floorGap)}`,
      ),
      atMost(`${name}: model calls beyond the agent's turns`, requests.length - (ROUNDS + 1) * TURNS * 2, 0, String),
      atMost(`${name}: bytes added to a request with no loop`, added, 1400, String),
      atMost(`${name}: a continuation's bytes beyond task and steps`, Math.max(...overheads), 550, String),
      atMost(
        `${name}: added to the host's start`,
        begin - floorBegin,
        100,
        ms,
        `${ms(begin)} against ${ms(floorBegin)}`,
      ),
    ];
  } finally {
    await Promise.all([floor.stop(), ours.stop()]);
  }
}
