import { relative } from "node:path";
import { pick } from "../../basics/collections.ts";
import { Refusal, refuseOversized } from "../../basics/refusal.ts";
import { readWorklist, refuseUnlessList } from "../../inputs/lists.ts";
import { loosenedLimits } from "../../inputs/own-limits.ts";
import { type Limits, limitsOf, type Options } from "../../options/table.ts";
import { goalTerms } from "../../options/terms.ts";
import { findRule } from "../../store/rules.ts";
import { readSettings } from "../../store/settings.ts";
import type { Layout } from "../../system/paths.ts";
import { digest } from "../../system/text.ts";
import { findBase, inPlace, slugOf } from "../worktree/workplace.ts";

export interface EachOptions {
  each?: string;
  shard?: string;
}

export interface Item {
  text: string;
  task: string;
  /** Of its worktree and branch. It follows from the item's content alone, so it outlasts edits to the list. */
  name: string;
}

export interface Setup {
  root: string;
  /** From the repository's root to the folder that the command was typed in. */
  subfolder: string;
  /** The commit that new branches start from. */
  base: string;
  items: Item[];
  flags: Options;
  /** For the whole run. */
  budget: Pick<Limits, "cost" | "tokens">;
  parallel: number;
  setup?: string;
  /** For the user, at the start. */
  remarks: string[];
}

const PLACEHOLDER = "{item}";

function itemOf(text: string, template: string, subfolder: string): Item {
  const task = template.includes(PLACEHOLDER)
    ? template.replaceAll(PLACEHOLDER, () => text)
    : `${template}\n\n${text}`.trim();
  refuseOversized(task);
  return { text, task, name: `${slugOf(text, "item")}-${digest(`${subfolder}\n${task}`).slice(0, 8)}` };
}

function shardFilter(shard = "1/1"): (item: string) => boolean {
  const [, index = 0, count = 0] = shard.match(/^(\d{1,6})\/(\d{1,6})$/)?.map(Number) ?? [];
  if (index < 1 || index > count)
    throw new Refusal(
      `--shard needs a share and their number, counting from 1, not "${shard}". For example: --shard 2/8`,
    );
  return (item) => Number.parseInt(digest(item).slice(0, 8), 16) % count === index - 1;
}

export async function setUpBatch(
  layout: Layout,
  task: string,
  { parallel = 1, ...flags }: Options,
  options: EachOptions & { each: string },
): Promise<Setup> {
  const { directory } = layout;
  if (flags.resume) throw new Refusal("--each needs no --resume: the same command goes on where it stopped.");
  if (flags.noWorktree) throw new Refusal("--each gives each item a worktree, so it does not go with --no-worktree.");
  if (Object.values(flags).some((value) => `${value}`.includes(PLACEHOLDER)))
    throw new Refusal(`${PLACEHOLDER} is filled in only in the task. --setup finds the item in AUTO_LOOP_ITEM.`);
  const isInShard = shardFilter(options.shard);
  const texts = [...new Set(await readWorklist(directory, options.each))];
  if (texts.length === 0) throw new Refusal(`The list ${options.each} has no items.`);
  await refuseUnlessList(directory, options.each);

  const rule = flags.rule === undefined ? undefined : findRule(layout, flags.rule);
  const settings = readSettings(layout);
  const { text, options: chosen } = goalTerms(task || rule?.objective || PLACEHOLDER, flags, settings, rule);
  const { root, base } = await findBase(directory, "--each");
  const subfolder = relative(root, directory);
  const items = texts.filter(isInShard).map((item) => itemOf(item, text, subfolder));
  const budget = pick(limitsOf(chosen), ["cost", "tokens"]);
  const remarks = loosenedLimits(layout, chosen, flags, rule && `the rule "${flags.rule}"`);
  return { root, subfolder, base, items, flags: inPlace(flags), budget, parallel, setup: chosen.setup, remarks };
}
