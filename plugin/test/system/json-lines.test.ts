import { once } from "node:events";
import { Readable } from "node:stream";
import { expect, test } from "vitest";
import { onObjects } from "../../src/system/json-lines.ts";

const TEXT = "one\u2028two\u2029three é";
const JSON_LINE = JSON.stringify({ text: TEXT });

test.each([
  ["lines of JSON", "", `${JSON_LINE}\nnoise\n${JSON_LINE}`],
  ["server-sent events", "data:", `data: ${JSON_LINE}\r\n\r\n: comment\ndata:${JSON_LINE}\n\n`],
])("%s keep Unicode's line separators, wherever the bytes are cut", async (_, prefix, sent) => {
  const bytes = Buffer.from(sent);
  for (const chunks of [[bytes], [...bytes].map((byte) => Buffer.of(byte))]) {
    const [input, heard] = [Readable.from(chunks, { objectMode: false }), []];
    onObjects(input, (object) => heard.push(object), prefix);
    await once(input, "end");
    expect(heard).toEqual([{ text: TEXT }, { text: TEXT }]);
  }
});
