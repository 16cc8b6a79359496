// Adds a JUnit report. A reporter on Vitest's command line ousts those of its configuration, so this one starts them.
import { realpathSync } from "node:fs";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";

const fromVitest = (name) => import(pathToFileURL(createRequire(realpathSync(process.argv[1])).resolve(name)).href);

async function create(entry, vitest) {
  const [name, options = {}] = [entry].flat();
  if (typeof name !== "string") return name;
  const builtIn = (await fromVitest("vitest/node")).ReportersMap ?? (await fromVitest("vitest/reporters")).ReportersMap;
  const load = (vitest.runner.import ?? vitest.runner.executeId).bind(vitest.runner);
  const Reporter = builtIn[name] ?? (await load(name === "html" ? "@vitest/ui/reporter" : name)).default;
  return new Reporter(options);
}

export default class {
  async onInit(vitest) {
    const configured = [(vitest.vite ?? vitest.server).config.test?.reporters ?? []].flat();
    const isAlone = vitest.reporters.length === 1;
    const ousted = !isAlone ? [] : configured.length > 0 ? configured : ["default"];
    for (const entry of [...ousted, ["junit", { outputFile: process.env.AUTO_LOOP_VITEST_REPORT }]]) {
      const reporter = await create(entry, vitest);
      vitest.reporters.push(reporter);
      await reporter.onInit?.(vitest);
    }
  }
}
