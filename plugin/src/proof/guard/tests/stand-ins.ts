import type { Code } from "../code/code.ts";
import { append } from "../lists.ts";

const DEFINED =
  /(?<=\b(function|def) )\w+|(?<![\w.])\w+(?==(async ?)?(\([^()]{0,200}\)=>|\w+=>|function\b|lambda\b|(vi|jest)\.fn\(|(Magic)?Mock\())/g;
const MOCKED = /\b(vi|jest)\.(mock|doMock)\(""/g;
const KEEPS_THE_REST = /Actual|Original|\bspy:/;

/** Gives a test of whether a name, as seen from a token, is a function that the file itself defines or mocks. */
export function readStandIns(code: Code): (name: string, at: number) => boolean {
  const scopes = new Map<string, (number | undefined)[]>();
  for (const [at] of code.find(DEFINED)) append(scopes, code.at(at), code.around(at)[0]);
  const mocks = new Map(code.find(MOCKED).map(([from, to]) => [code.at(to - 1), code.text(code.statement(from))]));
  for (const statement of mocks.size > 0 ? code.statements() : []) {
    const [, names = "", module = ""] = /^(?:import|const)([^"]*)("[^"]*")/.exec(code.text(statement)) ?? [];
    const mock = mocks.get(module);
    for (const name of names.match(/\w+/g) ?? []) {
      if (mock && (!KEEPS_THE_REST.test(mock) || mock.includes(`${name}:`))) append(scopes, name, undefined);
    }
  }
  return (name, at) =>
    scopes.get(name)?.some((scope) => scope === undefined || code.around(at).includes(scope)) ?? false;
}
