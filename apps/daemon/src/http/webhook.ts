import type { Agent } from "@didactyl/agent";
import { DidactylError, messageOf } from "@didactyl/util";
import { readBody } from "./body.ts";
import { type Route, sendJson } from "./server.ts";

const MAX_BODY_BYTES = 65_536;
const STATUS_BY_CODE: Record<string, number> = { no_skill: 404, too_long: 413, skipped: 429, not_active: 503 };

function decodeName(encoded: string): string {
  try {
    return decodeURIComponent(encoded);
  } catch {
    throw new DidactylError("no_skill", "The skill's name is not properly percent-encoded.");
  }
}

/** `POST /api/trigger/D`. The body is read as UTF-8 text, whatever its content type. */
export function webhookRoute(agent: () => Pick<Agent, "fire"> | undefined): Route {
  return {
    method: "POST",
    path: /^\/api\/trigger\/([^/]+)\/?$/,
    needsToken: true,
    async handle(request, response, [name = ""]) {
      const body = new TextDecoder().decode(await readBody(request, MAX_BODY_BYTES));
      const running = agent();
      if (!running) return sendJson(response, 503, { error: "The agent is not running yet." });
      try {
        sendJson(response, 202, await running.fire(decodeName(name), body));
      } catch (error) {
        const status = error instanceof DidactylError && STATUS_BY_CODE[error.code];
        if (!status) throw error;
        sendJson(response, status, { error: messageOf(error) });
      }
    },
  };
}
