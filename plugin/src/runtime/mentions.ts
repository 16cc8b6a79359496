import { statSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { uniqueBy } from "../basics/collections.ts";
import { resolveTyped } from "../system/paths.ts";
import type { Attachment } from "./host.ts";

const MOST_MENTIONS = 100;

function attachmentFor(directory: string, mention: string): Attachment | undefined {
  const [, name = mention, start, end = start] = mention.match(/^(.*)#L?(\d+)(?:-L?(\d+))?$/) ?? [];
  const path = resolveTyped(directory, name);
  try {
    const mime = statSync(path).isDirectory()
      ? "application/x-directory"
      : (MEDIA_TYPES.get(name.split(".").at(-1)?.toLowerCase() ?? "") ?? "text/plain");
    return { name: mention, mime, url: `${pathToFileURL(path).href}${start ? `?start=${start}&end=${end}` : ""}` };
  } catch {
    return undefined;
  }
}

const MEDIA_TYPES = new Map([
  ...["png", "jpeg", "gif", "webp"].map((type) => [type, `image/${type}`] as const),
  ["jpg", "image/jpeg"],
  ["pdf", "application/pdf"],
]);

/** The files that `@path` mentions in the user's own text name. A mention of no file is just text. */
export function findMentions(text: string, directory: string): Attachment[] {
  const mentions = [...text.matchAll(/(?<![\w`/])@([^\s`,]{1,500})/g)].map(([, mention = ""]) => mention);
  const found = [...new Set(mentions)].slice(0, MOST_MENTIONS).flatMap((mention) => {
    const bare = mention.replace(/[.;:!?)\]"'”’]+$/, "");
    return (bare && (attachmentFor(directory, bare) ?? attachmentFor(directory, mention))) || [];
  });
  return uniqueBy(found, ({ url }) => url);
}
