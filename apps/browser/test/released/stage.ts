import { memoryRelays } from "@didactyl/nostr/testing";
import { RELAY, storyModel } from "../../../daemon/test/released/story.ts";
import { openProfile, servePage } from "../harness.ts";

/**
 * The built page at `date`, in a profile that holds `stored`. The recorded host names resolve to nothing: their
 * requests are answered here, by an empty relay and the story's model.
 */
export async function openStage(date, stored) {
  const site = await servePage();
  const origins = stored ? [{ ...stored, origin: new URL(site.url).origin }] : [];
  const { context, allow, openTab } = await openProfile({ storageState: { cookies: [], origins }, locale: "en-US" });
  allow(/^Left loopback: \w+:\/\/(relay|model)\.test\//, /status of 404.* http:\/\/model\.test\//);
  await context.clock.setSystemTime(date);

  const network = memoryRelays();
  const relay = network.add(RELAY);
  await context.routeWebSocket(`${RELAY}/`, (socket) => {
    const inner = new network.WebSocket(RELAY);
    inner.addEventListener("message", ({ data }) => socket.send(data));
    socket.onMessage((data) => inner.send(String(data)));
    socket.onClose(() => inner.close());
  });

  const model = storyModel();
  await context.route("http://model.test/**", async (route, request) => {
    const answer = await model.answer(request.url(), request.method(), request.headers(), request.postData());
    const headers = { ...Object.fromEntries(answer.headers), "access-control-allow-origin": "*" };
    await route.fulfill({ status: answer.status, headers, body: await answer.text() });
  });
  return { context, relay, model, page: await openTab(site.url) };
}
