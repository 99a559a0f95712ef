// Measures what fetched pages add to a model's requests, and how much of each request a provider could read from its cache.
import { createAgent, keySigner, relayPool } from "@didactyl/agent";
import type { ModelRequest } from "@didactyl/core";
import { call, type Move, scriptedModel } from "@didactyl/core/testing";
import { memoryRelays, testPerson } from "@didactyl/nostr/testing";
import { httpFetchTool } from "@didactyl/tools-local";

const LATER = 20;
const PAGES = 12;

const times = <Item>(count: number, make: (n: number) => Item): Item[] =>
  Array.from({ length: count }, (_, n) => make(n));
const address = (n: number): string => `https://harbour.test/${n}`;
const fetchPage = (n: number): Move => call("local_http_fetch", { url: address(n) });

/** A page of about `paragraphs` times 70 characters, below a menu. */
function pageOf(url: string, paragraphs: number): Response {
  const menu = times(100, (n) => `<li><a href="/section/${n}">Section ${n}</a></li>`).join("");
  const text = times(paragraphs, (n) => `<p>Paragraph ${n} of the report goes on about the harbour and its boats.</p>`);
  const html = `<title>${url}</title><nav><ul>${menu}</ul></nav><article>${text.join("")}</article>`;
  return Object.defineProperty(new Response(html, { headers: { "content-type": "text/html" } }), "url", { value: url });
}

/** The tools and then the messages, which is the order in which providers cache them. */
function piecesOf({ tools, messages }: ModelRequest): string[] {
  const shown = messages.map((each) => [each.role, each.content, each.role === "assistant" ? each.calls : undefined]);
  return [tools, ...shown].map((each) => JSON.stringify(each));
}

/** Each exchange is the model's moves in answer to one message. */
async function measure(name: string, paragraphs: number, exchanges: Move[][]): Promise<void> {
  const network = memoryRelays();
  const relay = network.add();
  const model = scriptedModel([]);
  const agent = createAgent({
    signer: keySigner(crypto.getRandomValues(new Uint8Array(32))),
    admin: testPerson(relay).pubkey,
    transport: relayPool([relay.url], { WebSocket: network.WebSocket }),
    model,
    tools: [httpFetchTool(async (url) => pageOf(String(url), paragraphs))],
    limits: { maxTurns: 40 },
  });
  await agent.start();
  for (const [index, moves] of exchanges.entries()) {
    model.script = moves;
    const { status } = await agent.ask(index === 0 ? `Read ${times(PAGES, address).join(" ")}` : `Question ${index}`);
    if (status !== "answered") throw new Error(`${name}: a run ended as ${status}.`);
  }
  await agent.stop();

  const requests = model.requests.filter(({ tools }) => tools.length > 0).map(piecesOf);
  let [total, reused] = [0, 0];
  for (const [at, pieces] of requests.entries()) {
    const changed = pieces.findIndex((piece, index) => piece !== requests[at - 1]?.[index]);
    total += pieces.join("").length;
    reused += pieces.slice(0, changed < 0 ? undefined : changed).join("").length;
  }
  const figures = { last: requests.at(-1)?.join("").length, total, billed: Math.round(total - reused * 0.9) };
  console.log(name, { ...figures, reused: `${Math.round((100 * reused) / total)}%` });
}

const small = (n: number): Move => call("history_search", { query: `boat ${n}` });
await measure(
  "No page",
  0,
  times(LATER + 1, () => ["An answer."]),
);
await measure("A page, then messages", 1500, [[fetchPage(0), "Read."], ...times(LATER, () => ["An answer."])]);
await measure("A page, then calls", 1500, [[fetchPage(0), ...times(LATER, small), "Read."]]);
await measure("Pages in one run", 400, [[...times(PAGES, fetchPage), "Read."]]);
