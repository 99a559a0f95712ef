import { once } from "node:events";
import { text } from "node:stream/consumers";
import { vi } from "vitest";
import { WebSocket } from "ws";
import { serveRelay } from "../../../browser/test/servers.ts";
import { serveWeb } from "../web.ts";
import { admin, storyModel } from "./story.ts";

const preload = new URL("preload.mjs", import.meta.url);

export const until = (check) => vi.waitFor(check, { timeout: 20_000, interval: 10 });

/** A relay and a model on free ports. A daemon that is given `env()` finds them by their recorded names, at `date`. */
export async function openStage(date) {
  const relay = await serveRelay();
  const model = storyModel();
  const web = await serveWeb(async (request, response) => {
    const { url, method, headers } = request;
    const answer = await model.answer(`http://${headers.host}${url}`, method, headers, await text(request));
    response.writeHead(answer.status, Object.fromEntries(answer.headers)).end(await answer.text());
  });
  const ports = { "relay.test": Number(new URL(relay.url).port), "model.test": web.port, "spare.test": web.port };
  let shiftMs = date - Date.now();

  const sign = (from, draft) =>
    from.signer.signEvent({ created_at: Math.floor((Date.now() + shiftMs) / 1000), tags: [], content: "", ...draft });
  async function publish(from, draft) {
    const event = await sign(from, draft);
    relay.put(event);
    return event;
  }

  return {
    relay,
    model,
    sign,
    publish,
    env: () => ({ NODE_OPTIONS: `--import=${preload}`, RELEASED_STAGE: JSON.stringify({ shiftMs, ports }) }),
    /** Holds for daemons that start from now on. */
    moveTo(later) {
      shiftMs = later - Date.now();
    },
    /** Sends the agent a NIP-04 DM, and gives the answer. */
    async say(agent, message, from = admin) {
      const { nip04 } = from.signer;
      const { id } = await publish(from, {
        kind: 4,
        tags: [["p", agent]],
        content: await nip04.encrypt(agent, message),
      });
      const answer = await until(() => {
        const [found] = relay.find({ kinds: [4], authors: [agent], "#e": [id] });
        if (!found) throw new Error(`No answer to: ${message}`);
        return found;
      });
      return nip04.decrypt(agent, answer.content);
    },
  };
}

/** Sends the daemon's embedded relay one frame, and gives its first in return. */
export async function askRelay(port, frame) {
  const socket = new WebSocket(`ws://127.0.0.1:${port}`);
  await once(socket, "open");
  socket.send(JSON.stringify(frame));
  const [data] = await once(socket, "message");
  socket.terminate();
  return JSON.parse(String(data));
}
