export interface Version {
  hash: string;
  /** Missing when the file is too large to compare. */
  text?: string;
}

/** A watched file whose bytes differ from the baseline. It is new without `before`, and gone without `after`. */
export interface Change {
  path: string;
  before?: Version;
  after?: Version;
}
