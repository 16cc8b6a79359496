export const PLUGIN_ID = "auto-loop";

export function describePermission(action: string, resources: readonly string[]): string {
  return `your permission (${`${action} ${resources.join(", ")}`.trim().slice(0, 200)})`;
}

export function describeQuestion(question = ""): string {
  return `your answer (${question.slice(0, 200)})`;
}

export function splitModel(model: string): { providerID: string; modelID: string } {
  const [providerID = "", ...rest] = model.split("/");
  return { providerID, modelID: rest.join("/") };
}
