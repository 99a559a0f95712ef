// Whole routines, learnt from one DM and run with the real Nostr tools.
import { relayPool } from "@didactyl/agent";
import { call, type Script } from "@didactyl/core/testing";
import { nostrTools } from "@didactyl/tools-nostr";
import { expect, test } from "vitest";
import { learn, MENTIONS, MINUTE_MS, move, restart, told } from "./skilled.ts";
import { world } from "./world.ts";

const options = () => ({ tools: [nostrTools()] });
const RESPONDER = { ...MENTIONS, d: "responder", content: "Reply to this note.", tools: "nostr_post" };
const replying: Script = ({ user, results }) =>
  results.length > 0 ? "Replied." : call("nostr_post", { content: "Hello!", reply_to: JSON.parse(user).id });

test("a morning digest works from one DM, after a restart and from an empty home", async () => {
  const digest = { d: "digest", content: "Sum up.", trigger: "cron", filter: "0 8 * * *", tools: "nostr_query" };
  const w = world([call("skill_create", digest), "Will do."], Date.parse("2026-01-01T07:50Z"));
  const friend = w.person();
  await w.admin.publish({ kind: 3, tags: [["p", friend.pubkey]] });
  await w.start(options());
  expect(await w.say("Every morning at 8, send me what my follows said about bitcoin")).toEqual(["Will do."]);
  w.model.script = ({ results }) =>
    results[0] ?? call("nostr_query", { filter: { kinds: [1], authors: ["admin_follows"], limit: 1 } });
  for (const [day, change] of [undefined, restart, move].entries()) {
    await change?.(w, options(), Date.UTC(2026, 0, 1 + day, 7, 55) - w.clock.now());
    await friend.publish({ kind: 1, content: `bitcoin on day ${day}` });
    await w.clock.advance(11 * MINUTE_MS);
    expect(told(w).slice(1 + day)).toEqual([expect.stringContaining(`bitcoin on day ${day}`)]);
  }
});

test("a mention responder works from one DM, after a restart and from an empty home", async () => {
  const w = world([call("skill_create", RESPONDER), "Will do."]);
  await w.start(options());
  await w.say("Answer everyone who mentions you");
  w.model.script = replying;
  const notes: string[] = [];
  for (const change of [undefined, restart, move]) {
    await change?.(w, options());
    notes.unshift((await w.person().publish({ kind: 1, content: "Hi", tags: [["p", w.pubkey]] })).id);
    await w.clock.advance(5000);
  }
  const replies = w.relay.find({ kinds: [1], authors: [w.pubkey] });
  expect(replies.map(({ tags }) => tags.find(([name]) => name === "e")?.[1])).toEqual(notes);
  expect(told(w)).toEqual(["Will do."]);
});

test("two responders that answer each other fall silent", async () => {
  const [a, b] = [world(replying), world(replying)];
  const { clock, relay, network } = a;
  await a.start(options());
  await a.settle(
    b.start({ ...options(), clock, transport: relayPool([relay.url], { WebSocket: network.WebSocket, clock }) }),
  );
  for (const w of [a, b]) await learn(w, "responder", RESPONDER);
  relay.put(await b.signer.signEvent({ kind: 1, content: "Hi", tags: [["p", a.pubkey]], created_at: a.now() }));
  await clock.advance(10 * MINUTE_MS);
  expect(relay.find({ kinds: [1] })).toHaveLength(21);
});
