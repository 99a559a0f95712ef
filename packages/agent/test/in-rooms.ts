// A NIP-17 room and a NIP-29 group behind one interface, so that what holds for both is tested once.
import { keySigner } from "@didactyl/agent";
import { npubEncode } from "nostr-tools/nip19";
import { generateSecretKey, getEventHash } from "nostr-tools/pure";
import { curve } from "../../../apps/daemon/src/curve.ts";

let count = 0;
const mention = (w) => `nostr:${npubEncode(w.pubkey)}`;

/** `put` writes a message and gives its id. `say` then lets a second pass, and gives the texts of the new answers. */
function place(w, { put, answers, ...rest }) {
  async function say(text, options = {}) {
    const before = answers().length;
    await put(text, options);
    await w.clock.advance(1000);
    return answers()
      .slice(before)
      .map((answer) => answer.text);
  }
  return {
    ...rest,
    put: (text, options = {}) => put(text, options),
    answers,
    say,
    mention: mention(w),
    ask: (text, options = {}) => say(`${mention(w)} ${text}`, options),
  };
}

export function room(w, others = [w.person(), w.person()]) {
  const members = [w.admin, ...others];
  async function put(text, { from = w.admin, tags = [], replyTo = undefined, sentAt = w.now() }) {
    const readers = [w.pubkey, ...members.filter((each) => each !== from).map(({ pubkey }) => pubkey)];
    const all = [...readers.map((key) => ["p", key]), ...(replyTo ? [["e", replyTo]] : []), ["salt", `${++count}`]];
    const rumor = { kind: 14, pubkey: from.pubkey, created_at: sentAt, content: text, tags: [...all, ...tags] };
    const layer = async (signer, kind, tags, value) => {
      const content = await signer.nip44.encrypt(w.pubkey, JSON.stringify(value));
      return signer.signEvent({ kind, created_at: w.now(), tags, content });
    };
    const seal = await layer(from.signer, 13, [], rumor);
    w.relay.put(await layer(keySigner(generateSecretKey(), { curve }), 1059, [["p", w.pubkey]], seal));
    return getEventHash(rumor);
  }
  return place(w, { put, others, settings: {}, answers: () => others[0].inbox });
}

export function group(w, faults = {}) {
  const host = w.network.add("wss://groups.test", faults);
  async function put(content, { from = w.admin, tags = [], replyTo = undefined, sentAt = w.now() }) {
    const all = [["h", "harbour"], ...(replyTo ? [["q", replyTo]] : []), ["salt", `${++count}`], ...tags];
    const event = await from.signer.signEvent({ kind: 9, created_at: sentAt, content, tags: all });
    host.put(event);
    return event.id;
  }
  const posted = [];
  host.onEvent(
    (event) => event.pubkey === w.pubkey && event.kind === 9 && posted.push({ ...event, text: event.content }),
  );
  const settings = { groups: [{ relay: host.url, id: "harbour" }] };
  return place(w, { put, host, others: [w.person(), w.person()], settings, answers: () => posted });
}
