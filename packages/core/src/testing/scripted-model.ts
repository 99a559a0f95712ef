import { DidactylError } from "@didactyl/util";
import type { Model, ModelRequest } from "../model.ts";
import { callIds, messageFor, nextMove, type Script, transcriptFault } from "./script.ts";

export interface ScriptedModel extends Model {
  /** Each request, with its messages as they stood when it was made. */
  requests: ModelRequest[];
  script: Script;
}

/**
 * A model that follows a script, and refuses a malformed transcript with the code `invalid_transcript`.
 *
 * @example
 * const model = scriptedModel(({ user }) => `You said: ${user}`);
 */
export function scriptedModel(script: Script = []): ScriptedModel {
  const model: ScriptedModel = {
    name: "scripted",
    requests: [],
    script,
    async complete(live) {
      const request = { ...live, messages: structuredClone(live.messages) };
      model.requests.push(request);
      const fault = transcriptFault(request.messages);
      if (fault) throw new DidactylError("invalid_transcript", `Invalid transcript: ${fault}.`);
      const move = await nextMove(model.script, request);
      if (move instanceof Error) throw move;
      const message = messageFor(move, callIds(request.messages));
      if (message.content) request.onText?.(message.content);
      return { message };
    },
  };
  return model;
}
