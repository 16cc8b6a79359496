export type Diagnosis =
  | { level: "ok"; text: string }
  /** With a problem, loops do not work. With a warning they do, but not as they should. */
  | { level: "warning" | "problem"; text: string; fix: string };

export const ok = (text: string): Diagnosis => ({ level: "ok", text });
export const warning = (text: string, fix: string): Diagnosis => ({ level: "warning", text, fix });
export const problem = (text: string, fix: string): Diagnosis => ({ level: "problem", text, fix });
