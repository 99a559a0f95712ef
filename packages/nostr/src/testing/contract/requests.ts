// The rules for `publish` and `query`.

import type { NostrEvent } from "@didactyl/signer-interface";
import type { Report, Transport } from "../../transport.ts";
import type { MemoryRelay } from "../relay.ts";
import { must, mustEqual, type Rule, type Stage } from "./stage.ts";

const NOTES = [{ kinds: [1] }];
const textsOf = ({ events }: { events: NostrEvent[] }): string[] => events.map(({ content }) => content);

/** Makes a request to a relay that fails in each way, and wants it reported as failed every time. */
async function failEachWay(stage: Stage, request: (transport: Transport) => Promise<Report>): Promise<Report[]> {
  const ways: Record<string, (relay: MemoryRelay) => void> = {
    "was silent": ({ faults }) => Object.assign(faults, { silent: true }),
    refused: ({ faults }) => Object.assign(faults, { refuse: "blocked: no", refuseRequests: "blocked: no" }),
    "was down": ({ faults }) => Object.assign(faults, { down: true }),
    "closed the connection first": ({ faults }) => Object.assign(faults, { drop: 1 }),
  };
  const reports: Report[] = [];
  for (const [way, cause] of Object.entries(ways)) {
    const relay = stage.addRelay();
    const transport = await stage.open([relay]);
    cause(relay);
    const report = await stage.finish(request(transport));
    must(report.answered.length === 0, `a relay that ${way} was counted as answered`);
    mustEqual(
      report.failed.map(({ relay }) => relay),
      [relay.url],
      `the failures when a relay ${way}`,
    );
    reports.push(report);
    transport.close();
  }
  const refusal = reports[1]?.failed[0];
  must(
    refusal?.reason.includes("blocked: no") && !refusal.temporary,
    '"blocked: no" was not reported as a lasting refusal',
  );
  return reports;
}

/** A copy with a wrong signature, and one whose text was changed after signing. */
export async function forgeries({ note }: Stage): Promise<NostrEvent[]> {
  const [first, second] = [await note("forged"), await note("original")];
  const copy = (event: NostrEvent, change: Partial<NostrEvent>): NostrEvent =>
    JSON.parse(JSON.stringify({ ...event, ...change }));
  return [copy(first, { sig: second.sig }), copy(second, { content: "altered" })];
}

/** Stores twelve notes, of which every two share a second, and gives their texts in sorted order. */
export async function fill({ note }: Stage, relay: MemoryRelay): Promise<string[]> {
  const texts = [..."abcdefghijkl"];
  for (const [index, text] of texts.entries()) relay.put(await note(text, 100 * (index >> 1)));
  return texts;
}

export const requestRules = {
  "real-ok": {
    says: "A relay has answered a publish only if it said OK",
    async check(stage) {
      const relay = stage.addRelay();
      const transport = await stage.open([relay]);
      const note = await stage.note("gm");
      for (const what of ["a new event", "an event that the relay has"]) {
        mustEqual((await stage.finish(transport.publish(note))).answered, [relay.url], `those that took ${what}`);
        must(relay.find().length === 1, "the event did not reach the relay");
      }
      const [silent] = await failEachWay(stage, (other) => other.publish(note));
      must(silent?.failed[0]?.unanswered, "a silent relay may have the event, but `unanswered` was not set");
    },
  },

  "real-eose": {
    says: "A relay has answered a query only if it sent EOSE",
    async check(stage) {
      const relay = stage.addRelay();
      const transport = await stage.open([relay]);
      mustEqual(
        (await stage.finish(transport.query(NOTES))).answered,
        [relay.url],
        "those that answered with no event",
      );
      await failEachWay(stage, (other) => other.query(NOTES));
    },
  },

  "no-rejection": {
    says: "A request that is cancelled, misaddressed or too late resolves, with no relay as answered",
    async check(stage) {
      const transport = await stage.open([stage.addRelay()]);
      const note = await stage.note("gm");
      const cases = { cancelled: { signal: AbortSignal.abort() }, misaddressed: { relays: ["not a relay"] }, late: {} };
      for (const [what, options] of Object.entries(cases)) {
        if (what === "late") transport.close();
        const reports = await stage.finish(
          Promise.all([transport.publish(note, options), transport.query(NOTES, options)]),
        );
        mustEqual(
          reports.flatMap(({ answered }) => answered),
          [],
          `those that answered a ${what} request`,
        );
      }
    },
  },

  "verified-query": {
    says: "A query gives only events that are signed and match its filter",
    async check(stage) {
      const [liar, honest] = [stage.addRelay(), stage.addRelay({ delayMs: 100 })];
      const [genuine, reaction] = [await stage.note("genuine"), await stage.note("unasked", 0, 7)];
      for (const event of [...(await forgeries(stage)), reaction, { ...genuine, content: "impostor" }]) liar.put(event);
      honest.put(genuine);
      stage.ignoreKinds();
      const transport = await stage.open([liar, honest]);
      mustEqual(textsOf(await stage.finish(transport.query(NOTES, { patient: true }))), ["genuine"], "the events");
    },
  },

  "newest-first": {
    says: "A query gives each event once, newest first, and `patient` waits for a slow relay",
    async check(stage) {
      const [quick, slow] = [stage.addRelay({ reorder: 1, duplicate: 1 }), stage.addRelay({ delayMs: 2500 })];
      const both = await stage.note("third", 30);
      for (const event of [await stage.note("first", 10), both]) quick.put(event);
      for (const event of [await stage.note("second", 20), both]) slow.put(event);
      const transport = await stage.open([quick, slow]);
      const result = await stage.finish(transport.query(NOTES, { patient: true }));
      mustEqual(textsOf(result), ["first", "second", "third"], "the events");
    },
  },

  paging: {
    says: "A query with `page` gets past a relay's cap",
    async check(stage) {
      const relay = stage.addRelay({ cap: 5 });
      const texts = await fill(stage, relay);
      const transport = await stage.open([relay]);
      mustEqual(textsOf(await stage.finish(transport.query(NOTES, { page: true }))).sort(), texts, "the events");
    },
  },

  "write-pacing": {
    says: "Events with `onDelay` wait out a relay's write limit, without earning a ban",
    async check(stage) {
      const relay = stage.addRelay({ writeLimit: { perMinute: 6, banAfter: 6 } });
      const transport = await stage.open([relay]);
      const notes = await Promise.all([..."abcdefghi"].map((text) => stage.note(text)));
      let delays = 0;
      await stage.finish(Promise.all(notes.map((note) => transport.publish(note, { onDelay: () => void delays++ }))));
      must(relay.writes.bans === 0, `the relay banned us after ${relay.writes.refused} refusals`);
      must(relay.find().length === notes.length, `${relay.find().length} of ${notes.length} events were stored`);
      must(delays > 0, "`onDelay` was never called");
    },
  },

  "write-order": {
    says: "Waiting events go by priority and order, and `beforeSending` can hold one back",
    async check(stage) {
      const relay = stage.addRelay();
      const transport = await stage.open([relay]);
      const arrived: string[] = [];
      relay.onEvent(({ content }) => arrived.push(content));
      const { note } = stage;
      const [held, third, second, first] = await Promise.all([
        note("held"),
        note("third"),
        note("second"),
        note("first"),
      ]);
      await stage.finish(
        Promise.all([
          transport.publish(held, { beforeSending: async () => "no longer wanted" }),
          transport.publish(third),
          transport.publish(second, { priority: "answer", order: 2 }),
          transport.publish(first, { priority: "answer", order: 1 }),
        ]),
      );
      mustEqual(arrived, ["first", "second", "third"], "the events that arrived");
    },
  },
} satisfies Record<string, Rule>;
