// Takes one build through the day, on a new home and a new relay.
import { appendFileSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { estimateTokens, tokensOfRequest } from "@didactyl/core";
import type { NostrEvent } from "nostr-tools/pure";
import { publish } from "../lib/admin.ts";
import { startModel } from "../lib/model.ts";
import { startScript } from "../lib/process.ts";
import { startRelay } from "../lib/relay.ts";
import { type Chat, chatOn } from "./chat.ts";
import { effectsOf, gatherEvents } from "./effects.ts";
import { type Request, requestsFor } from "./requests.ts";
import { isAside, moveFor, type Seen } from "./stand-in.ts";
import { admin, agent, eventsAtDawn, everyone, startWeb } from "./world.ts";

const SCHEDULE_LEAD_MS = 4000;

/** What came of one request. */
export interface Outcome {
  request: Request;
  questions: string[];
  /** Those of the questions that were about a tool which the admin had allowed in this run. */
  repeated: string[];
  modelRequests: number;
  tokensIn: number;
  tokensOut: number;
  /** The tool of the model's latest calls. No play mixes tools in a completion. */
  tool?: string;
  /** The model's last words, once it has said them. */
  answer?: string;
}

export interface Day {
  outcomes: Outcome[];
  effects: string[];
}

/** Moves a skill's schedule to a few seconds from now, in place of a wait until morning. */
async function bringForward(chat: Chat, skill: string): Promise<void> {
  const at = new Date(Date.now() + SCHEDULE_LEAD_MS);
  const filter = `${at.getUTCSeconds()} ${at.getUTCMinutes()} ${at.getUTCHours()} * * *`;
  await chat.command(`/skill_edit ${JSON.stringify({ d: skill, filter })}`);
}

/** Sends the request, and agrees to every question until the answer comes. */
async function converse(chat: Chat, outcome: Outcome, allows: boolean): Promise<void> {
  const { text, skill, isNewThread } = outcome.request;
  if (isNewThread) await chat.command("/new");
  await (skill ? bringForward(chat, skill) : chat.send(text));
  const allowed = new Set<string | undefined>();
  for (;;) {
    const message = await chat.next();
    if (outcome.answer && message.includes(outcome.answer)) return;
    const approve = message.match(/\/approve \w+/g)?.at(-1);
    if (!approve) continue;
    outcome.questions.push(message);
    if (allowed.has(outcome.tool)) outcome.repeated.push(message);
    const allow = approve.replace("approve", "allow");
    const isAllowed = allows && message.includes(allow);
    if (isAllowed) allowed.add(outcome.tool);
    await chat.send(isAllowed ? allow : approve);
  }
}

/** With `allows`, the admin answers `/allow` wherever it is offered. The daemon's log and the model's go to `home`. */
export async function liveDay(daemonPath: string, home: string, allows: boolean): Promise<Day> {
  const workspace = join(home, "workspace");
  mkdirSync(workspace, { recursive: true });
  const keys = everyone.map(({ pubkey }) => pubkey);
  const [relay, web] = await Promise.all([startRelay(`${home}-relay.db`, keys), startWeb()]);
  for (const event of eventsAtDawn()) await publish(relay.url, event);
  const requests = requestsFor(web.url);
  const outcomes: Outcome[] = [];

  function complete(seen: Seen): ReturnType<typeof moveFor> {
    const request = requests.find(({ text, skill }) =>
      skill ? seen.system.includes(text) : seen.user.startsWith(text),
    );
    // The only other request is for a summary of the thread.
    const move = request ? moveFor(seen, request.play) : "The admin and I went about an ordinary day.";
    const { messages, tools } = seen.request;
    appendFileSync(join(home, "model.jsonl"), `${JSON.stringify({ messages, tools: seen.toolNames, move })}\n`);
    const outcome = outcomes.at(-1);
    if (!outcome) throw new Error("The model was asked before the day began.");
    outcome.modelRequests++;
    outcome.tokensIn += tokensOfRequest({ messages, tools });
    outcome.tokensOut += estimateTokens(typeof move === "string" ? move : JSON.stringify(move));
    if (typeof move !== "string") outcome.tool = move.find((each) => !isAside(each))?.name ?? outcome.tool;
    else if (request) outcome.answer = move;
    return move;
  }

  const model = await startModel(complete);
  const config = {
    admin: { pubkey: admin.pubkey },
    relays: [relay.url],
    lookup_relays: [],
    timezone: "UTC",
    llm: { base_url: model.baseUrl, api_key: "scripted-model-key", model: "scripted" },
    http: { enabled: false, allow_private: [web.url] },
    tools: { shell: { enabled: true } },
  };
  writeFileSync(join(home, "config.json"), JSON.stringify(config), { mode: 0o600 });
  const daemon = startScript(pathToFileURL(daemonPath).href, ["start", "--home", home, "--log", "json"], {
    env: { DIDACTYL_NSEC: Buffer.from(agent.secret).toString("hex") },
    isReady(line) {
      appendFileSync(join(home, "log.jsonl"), `${line}\n`);
      return line.includes('"event":"ready"');
    },
  });
  await daemon.ready;

  const chat = chatOn(relay);
  const events = new Map<string, NostrEvent>();
  for (const request of requests) {
    const outcome: Outcome = { request, questions: [], repeated: [], modelRequests: 0, tokensIn: 0, tokensOut: 0 };
    outcomes.push(outcome);
    await converse(chat, outcome, allows);
    gatherEvents(relay, events);
  }
  const effects = await effectsOf(relay, events, chat, workspace);
  await daemon.kill();
  await relay.stop();
  model.stop();
  web.stop();
  return { outcomes, effects };
}
