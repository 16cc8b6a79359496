// A session's model and mode. Agents offer them as config options, or in the fields that came before those.
import type { ClientContext, NewSessionResponse } from "@agentclientprotocol/sdk/unstable";

export type Offer = Pick<NewSessionResponse, "configOptions" | "modes"> & {
  models?: { currentModelId: string; availableModels: { modelId: string }[] } | null;
};

export interface Setting {
  current: string;
  values: string[];
  set(value: string): Promise<unknown>;
}

/** Nothing if the agent lets no client choose it. */
export function settingOf(
  category: "model" | "mode",
  { configOptions, modes, models }: Offer,
  agent: ClientContext,
  sessionId: string,
): Setting | undefined {
  const option = configOptions?.find((option) => option.category === category);
  if (option?.type === "select")
    return {
      current: option.currentValue,
      values: option.options.flatMap((entry) => ("group" in entry ? entry.options : [entry])).map(({ value }) => value),
      set: (value) => agent.request("session/set_config_option", { sessionId, configId: option.id, value }),
    };
  if (category === "mode" && modes)
    return {
      current: modes.currentModeId,
      values: modes.availableModes.map(({ id }) => id),
      set: (modeId) => agent.request("session/set_mode", { sessionId, modeId }),
    };
  if (category === "model" && models)
    return {
      current: models.currentModelId,
      values: models.availableModels.map(({ modelId }) => modelId),
      set: (modelId) => agent.request("session/set_model", { sessionId, modelId }),
    };
  return undefined;
}
