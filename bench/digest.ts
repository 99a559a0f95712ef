// Runs the ready-made morning digest over 1,000 follows and 3,000 notes, for a model with a window of 32,000 tokens.
import { writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { createAgent, keySigner, openaiCompatible, relayPool } from "@didactyl/agent";
import { call, type Seen } from "@didactyl/core/testing";
import { type MemoryRelay, memoryRelays, testPerson } from "@didactyl/nostr/testing";
import { nostrTools } from "@didactyl/tools-nostr";
import { byteLength, DAY } from "@didactyl/util";
import { curve } from "../apps/daemon/src/curve.ts";
import { finish, judge } from "./lib/measure.ts";
import { startModel } from "./lib/model.ts";

const FOLLOWS = 1000;
const NOTES = 3000;
const WINDOW = 32_000;
const ANSWER_TOKENS = 2000;
/** Lower than the product's own estimate assumes, so that the bench does not take its word. */
const BYTES_PER_TOKEN = 2.5;
const OWN_RELAYS = 10;
const WORDS = `the a of and to in is that for it with on as was not but my we this just today new good why relay wallet
  garden coffee bitcoin release weekend finally thinking shipped morning anyone conference sourdough lightning privacy
  running because really people should never better`.split(/\s+/);

let seed = 1;
function below(most: number): number {
  seed = (Math.imul(seed, 1_664_525) + 1_013_904_223) >>> 0;
  return Math.floor((seed / 2 ** 32) * most);
}
const words = (count: number): string => Array.from({ length: count }, () => WORDS[below(WORDS.length)]).join(" ");

const network = memoryRelays();
const capped = (): MemoryRelay => network.add(undefined, { cap: 500 });
const home = capped();
const others = Array.from({ length: OWN_RELAYS }, capped);
const admin = testPerson(home, { curve });

// Every fifth person publishes only on a relay that the agent does not use.
const people = [];
for (let n = 0; n < FOLLOWS; n++) {
  const relay = (n % 5 === 0 && others[below(OWN_RELAYS)]) || home;
  const person = testPerson(relay, { curve });
  await person.publish({ kind: 0, content: JSON.stringify({ name: `Person ${n}` }) });
  home.put(await person.publish({ kind: 10002, tags: [["r", relay.url]] }));
  people.push(person);
}
await admin.publish({ kind: 3, tags: people.map(({ pubkey }) => ["p", pubkey]) });

// Everyone posts once, and a few post most of the rest. Every fourth note is a reply.
const ids: string[] = [];
const start = Math.floor(Date.now() / 1000) - DAY + 1800;
for (let n = 0; n < NOTES; n++) {
  const author = people[n % 3 === 0 ? n / 3 : below(below(FOLLOWS) + 1)];
  const tags = n % 4 === 3 ? [["e", ids[below(ids.length)] ?? "", "", "root"]] : [];
  const created_at = start + Math.floor((n / NOTES) * (DAY - 1800));
  const note = await author?.publish({ kind: 1, tags, created_at, content: words(4 + below(below(80) + 1)) });
  ids.push(note?.id ?? "");
}

interface Feed {
  notes?: string[];
  left_out?: string;
  incomplete?: string;
}
let feed: Feed = {};
const requests: string[] = [];

/** Does as the skill's text says, and nothing that it does not say. */
function script({ request, system, results: [result] }: Seen): string | ReturnType<typeof call> {
  requests.push([JSON.stringify(request.tools), ...request.messages.map(({ content }) => content)].join("\n"));
  const [, tool = "", input = ""] = /Call (\w+) once, with `(.*)`/.exec(system) ?? [];
  if (!result) return call(tool, input);
  feed = JSON.parse(result);
  return `Your digest. ${/left out/.test(system) ? feed.left_out : ""}`;
}

const { baseUrl } = await startModel(script);
const agent = createAgent({
  signer: keySigner(crypto.getRandomValues(new Uint8Array(32)), { curve }),
  admin: admin.pubkey,
  transport: relayPool([home.url], { WebSocket: network.WebSocket }),
  model: openaiCompatible({ baseUrl, model: "scripted", contextTokens: WINDOW }),
  tools: [nostrTools()],
  overrides: { timezone: "UTC" },
  curve,
});
await agent.start();
const due = Math.ceil((Date.now() + 10_000) / 60_000) * 60_000;
await agent.ask(`/digest ${new Date(due).toISOString().slice(11, 16)}`);
while (admin.inbox.length === 0 && Date.now() < due + 180_000) await sleep(50);
const took = (Date.now() - due) / 1000;

const { notes = [], incomplete } = feed;
const digest = admin.inbox[0]?.text ?? "No digest came.";
const [, omitted, counted, unheard, posters] =
  /(\d+) of (\d+) notes, and (\d+) of the (\d+) people/.exec(digest)?.map(Number) ?? [];
const named = new Set(notes.flatMap((entry) => /^\w+ \w+ (Person \d+)/.exec(entry)?.[1] ?? []));
const ages = [0, ...notes.map((entry) => Number(/^\w+ (\d+)h /.exec(entry)?.[1] ?? 0)), 24];
const bytes = Math.max(...requests.map(byteLength));
console.log(`${digest}\n${incomplete ?? ""}`);
console.log(`${notes.length} notes by ${named.size} people, ${bytes} bytes in the largest request, ${took} s`);

const misses = (value: number | undefined, truth: number): number => Math.abs((value ?? Number.NaN) - truth);
judge("Model requests", requests.length, 3);
judge("Tokens in the largest, at most", Math.ceil(bytes / BYTES_PER_TOKEN), WINDOW - ANSWER_TOKENS);
judge("Notes not counted", misses(counted, NOTES), 0);
judge("People not counted", misses(posters, FOLLOWS), 0);
judge("Error in the notes said to be left out", misses(omitted, NOTES - notes.length), 0);
judge("Error in the people said to be left out", misses(unheard, FOLLOWS - named.size), 0);
judge("Most hours between two notes shown", Math.max(...ages.map((age, at) => age - (ages[at - 1] ?? 0))), 2);
// For counting with a real tokenizer.
if (process.argv[2]) writeFileSync(process.argv[2], requests.at(-1) ?? "");
finish();
