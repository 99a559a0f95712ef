import { matchFilter } from "nostr-tools/filter";
import { onTestFinished, vi } from "vitest";
import { curve } from "../../../apps/daemon/src/curve.ts";
import { world } from "./world.ts";

/** A world with named people, whom the admin can follow. */
export async function social() {
  const w = await world({ curve });
  async function named(name, profile = {}, relay = w.relay) {
    const person = w.person(relay);
    await person.publish({ kind: 0, content: JSON.stringify({ name, ...profile }) });
    const note = (content, age = 0, tags = [], kind = 1) =>
      person.publish({ kind, content, tags, created_at: w.now - age });
    return { ...person, note };
  }
  async function adminList(kind, tags) {
    await w.admin.publish({ kind, tags });
    await w.clock.advance(100);
  }
  const follow = (...people) =>
    adminList(
      3,
      people.map(({ pubkey }) => ["p", pubkey]),
    );

  /** Gives a relay NIP-50, with the longest text as the best match. Returns the searches that it is sent. */
  function makeSearching(relay, cap) {
    const searches = [];
    const { prototype } = w.relays.WebSocket;
    const { send } = prototype;
    const spy = vi.spyOn(prototype, "send").mockImplementation(function (text) {
      const [type, id, filter] = JSON.parse(text);
      if (type !== "REQ" || this.url !== relay.url || !filter.search) return send.call(this, text);
      searches.push(filter.search);
      const best = relay
        .find()
        .filter((event) => matchFilter(filter, event))
        .filter(({ content }) => filter.search.split(" ").every((word) => content.toLowerCase().includes(word)))
        .sort((a, b) => b.content.length - a.content.length)
        .slice(0, Math.min(cap, filter.limit));
      return send.call(this, JSON.stringify([type, id, { ids: ["0".repeat(64), ...best.map((event) => event.id)] }]));
    });
    onTestFinished(() => spy.mockRestore());
    return searches;
  }
  return { ...w, named, adminList, follow, makeSearching };
}

const HANDLES = /\b([ep])[2-9][2-9a-z]{7}\b/g;
export const handlesIn = (entry) => entry.match(HANDLES);
/** Entries with E and P in place of their handles. */
export const shapes = (entries) => entries.map((each) => each.replace(HANDLES, (_, letter) => letter.toUpperCase()));
