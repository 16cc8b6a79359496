import type { Code, Range } from "../code/code.ts";
import { MAX_MARKS, type Mark } from "./model.ts";
import { markOf, type Source } from "./source.ts";

const LEAVES = /(?<![\w.])(return|break|continue)\b(?!:)/g;
const EXIT_LISTENER = /^(on|once|\w+Listener)\("(exit|beforeExit)"$/;
const CONTROL = /^(if|elif|else|unless|for|while|do|try|catch|except|finally|with|switch|select|case|match)$/;

/** What ends the run as a success, whatever has failed. */
export function readCleanExits(source: Source): Mark[] {
  const { code, language } = source;
  const clean = findExits(source).filter(([, to]) => /^0?[);]/.test(code.at(to) + code.at(to + 1)));
  // Elsewhere a reset is honest: the tests of a command line do it after each case.
  const resets = code
    .find(language.exitReset)
    .filter(([at]) => code.around(at).some((opener) => EXIT_LISTENER.test(code.text([opener - 1, opener + 2]))));
  return [...clean, ...resets].map((range) => markOf(source, range));
}

/** For each assertion, given in source order, the returns and exits that can keep it from being reached. */
export function exitsBefore(source: Source, assertions: Range[]): Mark[][] {
  const { code } = source;
  const ahead = [...code.find(LEAVES), ...findExits(source)].sort((a, b) => b[0] - a[0]);
  let open: { mark: Mark; cutOff: Range }[] = [];
  let asserted = 0;
  return assertions.map(([at, end]) => {
    while ((ahead.at(-1)?.[0] ?? Infinity) < at) {
      const exit = ahead.pop() as Range;
      // Leaving straight after a reported failure hides nothing.
      if (exit[0] >= asserted) open.push({ mark: markOf(source, exit), cutOff: cutOffBy(code, exit[0]) });
    }
    open = open.filter(({ cutOff }) => at < cutOff[1]).slice(-MAX_MARKS);
    asserted = Math.max(asserted, end);
    return open.filter(({ cutOff }) => cutOff[0] <= at).map(({ mark }) => mark);
  });
}

function findExits({ code, language, blockAt }: Source): Range[] {
  return code.find(language.exit).filter(([at]) => !language.inline || blockAt[at]?.isTest);
}

/** The code that the `return`, `break`, `continue` or exit at `index` can cut off. */
function cutOffBy(code: Code, index: number): Range {
  const leavesLoop = /^(break|continue)$/.test(code.at(index));
  const block = code.around(index).find((opener) => {
    const head = code.at(code.statement(opener)[0]);
    return (
      code.at(opener) === "{" && (!CONTROL.test(head) || (leavesLoop && /^(for|while|do|switch|select)$/.test(head)))
    );
  });
  const inSwitch = block !== undefined && /^(switch|select)$/.test(code.at(code.statement(block)[0]));
  const from = code.statement(index)[1];
  return [from, inSwitch ? from : block === undefined ? code.tokens.length : code.next(block)];
}
