export interface Syntax {
  /** `//` brings block comments with it. */
  comment: "//" | "#";
  /** Other lines that the compiler passes over, as a sticky pattern. */
  unread?: RegExp;
  /** Longest first. */
  quotes: string[];
  /** The quote inside which a backslash is an ordinary character. */
  raw?: string;
  /** Any string may span lines. Tripled quotes and backticks always may. */
  multiline?: boolean;
  templates?: boolean;
  regexes?: boolean;
  /** `'x'` is a character, and any other apostrophe is punctuation. */
  characters?: boolean;
  /** `if a := f(); a > 0 {`: a semicolon doesn't end the statement. */
  bareConditions?: boolean;
  /** What starts an annotation, if not `@`. */
  annotation?: string;
  /** Indented blocks, which are given braces so that one reader serves every language. */
  blocks?: { opener: ":" | "do"; keywords: RegExp };
}

export interface Token {
  type: "word" | "literal" | "string" | "mark";
  /** A string is in double quotes whichever it was written in. */
  text: string;
  line: number;
  /** The column, for the first token of a line. */
  indent?: number;
}
