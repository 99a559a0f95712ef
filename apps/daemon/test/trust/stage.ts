import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { call, chatCompletionsHandler } from "@didactyl/core/testing";
import { onTestFinished } from "vitest";
import { spy, world } from "../../../../packages/agent/test/world.ts";
import { blossomServer } from "../../../../packages/tools-blossom/test/server.ts";
import { testLnurl } from "../../../../packages/tools-cashu/test/lnurl.ts";
import { testMint } from "../../../../packages/tools-cashu/test/mint.ts";
import "../../../../packages/agent/src/audience/audience.ts";
import { audienceOf } from "../../src/config/audience.ts";
import { configSchema } from "../../src/config/schema.ts";
import { locateHome } from "../../src/home/home.ts";
import { hostTools, mcpTools } from "../../src/host-tools.ts";
import { createLog } from "../../src/log.ts";

export const API_KEY = "sk-test-0123456789abcdef";
/** Tools that only give a run a label. */
export const PROBES = { foreign: call("read_foreign"), private: call("read_private") };

/**
 * An agent with the daemon's own tool set and the shell on, in a temporary home. It has a contact and a peer, and
 * with `audienceTools` an audience of one visitor.
 * Relays are in memory and `fetch` serves `pages`, so no socket is opened.
 */
export async function stage(mcpServers = {}, audienceTools?: string[]) {
  const w = world();
  const home = locateHome({ home: mkdtempSync(join(tmpdir(), "didactyl-trust-")) });
  onTestFinished(() => rmSync(home.folder, { recursive: true, force: true }));
  const [contact, peer, visitor, stranger] = [w.person(), w.person(), w.person(), w.person()];
  await w.admin.publish({ kind: 3, tags: [["p", contact.pubkey]] });
  const audience = audienceTools && { admit: [visitor.pubkey], tools: audienceTools };
  const config = configSchema.parse({ audience, mcp: { servers: mcpServers }, tools: { shell: { enabled: true } } });
  const log = createLog("json", () => {});
  const pages = new Map<string, string>();
  const blossom = blossomServer({ now: w.clock.now });
  const fetched: string[] = [];
  const mint = testMint({ now: w.now });
  const lnurl = testLnurl({ now: w.now });
  const results: { tool: string; success: boolean; result: string }[] = [];
  /** What the stranger says to `agent_ask`. */
  const other = { answer: "Fine.", answered: 0 };

  // Behind an endpoint, as in the daemon, so that there is an API key to keep and a model to change.
  const endpoint = chatCompletionsHandler(async ({ request }) => {
    const { message } = await w.model.complete(request);
    return message.calls ?? message.content;
  });

  async function start(more = {}) {
    // Opened first, since the fake clock would outrun a real process.
    const servers = await Promise.all(mcpTools(config, home, log).map((open) => open()));
    await w.start({
      tools: [
        ...(await hostTools(config, home, log)),
        spy(PROBES.foreign.name, { reads: ["foreign"] }),
        spy(PROBES.private.name, { reads: ["private"] }),
        spy("pay", { effect: () => ({ effect: "spend", sats: 1 }) }),
        ...servers.map((set) => () => set),
      ],
      audience: audienceOf(config.audience),
      model: undefined,
      modelFetch: (url, init) => endpoint(new Request(url, init)),
      async fetch(url, init) {
        if (String(url).startsWith(mint.url)) return mint.fetch(url, init);
        if (String(url).startsWith(lnurl.origin)) return lnurl.fetch(url);
        fetched.push(String(url));
        if (new URL(url).hostname.endsWith("blobs.example")) return blossom.handle(new Request(url, init));
        const page = pages.get(String(url)) ?? JSON.stringify({ names: { bob: stranger.pubkey } });
        return new Response(page, { headers: { "content-type": "text/plain" } });
      },
      settings: { llm: { base_url: "https://llm.example/v1", api_key: API_KEY, model: "large" } },
      overrides: { timezone: "UTC", security: { wot: "chat", peers: [peer.pubkey] }, budget: { daily_sats: 100 } },
      ...more,
    });
    w.agent.on("result", (result) => results.push(result));
  }

  /** Files and the shell take real time, so the fake clock creeps, far behind any tool's time limit. */
  async function until(isDone: () => boolean) {
    for (let step = 0; !isDone(); step++) {
      if (step > 2500) throw new Error("Nothing came of it.");
      for (const { tags } of stranger.inbox.slice(other.answered)) {
        other.answered++;
        if (tags.some(([name]) => name === "hops")) await stranger.send(w.pubkey, other.answer);
      }
      await w.clock.advance(10);
      if (step > 2) await pause(Math.min(step - 2, 10));
    }
  }

  /** Does something, and waits until a run has come of it and every run has ended or asked. */
  async function act(deed: () => unknown) {
    let outcomes = 0;
    const off = w.agent.on("outcome", () => outcomes++);
    const doing = Promise.resolve(deed());
    await until(() => outcomes > 0 && w.agent.status().runs <= w.agent.status().approvals.length);
    off();
    return doing;
  }

  await start();
  const hasTools = (server: string) => w.agent.tools().some(({ group }) => group === `mcp_${server}`);
  await until(() => Object.keys(mcpServers).every(hasTools));
  return {
    w,
    home,
    contact,
    peer,
    visitor,
    stranger,
    pages,
    blossom,
    mint,
    fetched,
    results,
    other,
    start,
    act,
    until,
    questions: () => w.agent.status().approvals,
    ask: (text: string) => act(() => w.agent.ask(text)),
    /** Runs a tool as the admin, to set a scene. */
    async given(tool: string, input = {}) {
      const result = await act(() => w.agent.call(tool, input));
      if (!result.success) throw new Error(`${tool}: ${result.error}`);
      return result;
    },
  };
}

export type Stage = Awaited<ReturnType<typeof stage>>;
