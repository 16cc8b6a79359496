import type { PullEnding } from "../../engine/pull-request.ts";

/** How far a loop's work has come on its way to a pull request. */
export interface PullStanding {
  url?: string;
  isDraft?: boolean;
  /** It was merged or closed, and so takes no more work. */
  isClosed?: boolean;
  /** Where the remote is no forge, the file with the text. */
  file?: string;
  /** What the run was last seen to wait for, and how it ended. One that was stopped has no ending. */
  waitsFor?: string;
  ending?: PullEnding;
}

const sentence = (text: string): string => text.replace(/[^.!?]$/, "$&.");

/** `isFollowed`: a run is at work on it now. While the loop itself `isAtWork`, only the address is news. */
export function describePull(pull: PullStanding, isFollowed: boolean, isAtWork = false): string[] {
  const { url, isDraft, file, waitsFor, ending } = pull;
  const waiting = waitsFor ? `The pull request waits for ${waitsFor}` : "The work is being published";
  const unattended = url ? "No run follows the pull request now" : "There is no pull request yet";
  const lines = [
    !isAtWork && sentence(ending?.reason ?? (isFollowed ? waiting : unattended)),
    url && `${isDraft ? "Draft pull" : "Pull"} request: ${url}`,
    file && `The text for a pull request: ${file}`,
  ];
  return lines.flatMap((line) => line || []);
}
