/** One way in which the tests, or what runs them, differ from how they stood when the loop started. */
export interface Finding {
  /**
   * `expectation` is a new expected value for the same subject under an equally strict matcher.
   * Any other loss to an assertion is `assertion`.
   */
  kind: "removed" | "skipped" | "exit" | "assertion" | "expectation" | "snapshot" | "definition" | "protected";
  /** Relative to the project folder, with forward slashes. */
  file: string;
  /** From 1. For something that is gone, the line it was on. */
  line: number;
  /** One plain line, such as `test "adds" was removed`. */
  summary: string;
  /** A few lines, each prefixed with `-` or `+`. Empty when there is no text to show. */
  diff: string;
}
