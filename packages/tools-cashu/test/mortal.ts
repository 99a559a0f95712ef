import { relayPool } from "@didactyl/agent";

/** Starts an agent that dies at a given step: from then on, nothing that it does reaches the outside. */
export async function mortal(t, options = {}) {
  const { w } = t;
  const life = { left: Number.POSITIVE_INFINITY, steps: [] };
  function step(name) {
    if (life.isSpared) return;
    if (life.left > 0) life.steps.push(name);
    if (life.left-- <= 0) throw new Error("dead");
  }
  const pool = relayPool([w.relay.url], { WebSocket: w.network.WebSocket, clock: w.clock });
  async function publish(event, options) {
    try {
      step("publish");
    } catch {
      return { answered: [], failed: [{ relay: w.relay.url, reason: "dead", temporary: true }] };
    }
    return pool.publish(event, options);
  }
  async function write(changes) {
    life.isSpared &&= !Object.keys(changes).some((key) => key.includes("/operation/"));
    step("write");
    return w.storage.write(changes);
  }
  async function fetch(url, init) {
    step("request");
    const response = await t.fetch(url, init);
    // To lose an answer that changed nothing at the mint is the same as never to have asked.
    if (init.method === "POST" && !/(checkstate|restore)$/.test(url)) step("response");
    return response;
  }
  await t.start({
    ...options,
    fetch,
    modelFetch: fetch,
    transport: { ...pool, publish },
    storage: { ...w.storage, write },
  });
  return life;
}
