import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import { firstBytes } from "../system/utf8.ts";

type Contents =
  { kind: "text"; text: string; truncated: boolean } | { kind: "binary"; bytes: number } | { kind: "missing" };

/**
 * The first `maxBytes` of a file, without a BOM and with plain line endings.
 * Whatever is not a readable file (a folder, a pipe, a device) counts as missing. Never rejects.
 */
export async function readContents(path: string, maxBytes: number): Promise<Contents> {
  const stats = await stat(path).catch(() => undefined);
  if (!stats?.isFile()) return { kind: "missing" };
  // `end` is inclusive, and the one byte more tells whether the file goes on.
  const bytes = await buffer(createReadStream(path, { end: maxBytes })).catch(() => undefined);
  if (!bytes) return { kind: "missing" };
  if (bytes.includes(0)) return { kind: "binary", bytes: stats.size };

  const goesOn = bytes.length > maxBytes;
  // A streaming decoder holds back a character that the limit has cut.
  const decoded = new TextDecoder().decode(bytes.subarray(0, maxBytes), { stream: goesOn }).replaceAll("\r\n", "\n");
  // Invalid bytes grow when decoded.
  const text = firstBytes(decoded, maxBytes);
  return { kind: "text", text, truncated: goesOn || text !== decoded };
}
