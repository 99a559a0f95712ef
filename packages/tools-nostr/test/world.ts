import { actionOf, checkArguments, execute, specOf } from "@didactyl/core";
import {
  composeMessage,
  memoryStorage,
  openNetwork,
  openRecords,
  openStore,
  relayPool,
  storageCorner,
} from "@didactyl/nostr";
import { fakeClock, memoryRelays, testPerson } from "@didactyl/nostr/testing";
import { onTestFinished, vi } from "vitest";
import { nostrTools } from "../src/index.ts";

/** The pack on a real pool, outbox and store, with one relay in memory and a clock that runs while a call waits. */
export async function world({ curve = undefined } = {}) {
  const clock = fakeClock();
  const relays = memoryRelays({ clock });
  const relay = relays.add("wss://home.example");
  const person = (on = relay) => testPerson(on, { clock, curve });
  const [me, admin] = [person(), person()];
  const network = await openNetwork({
    signer: me.signer,
    transport: relayPool([relay.url], { WebSocket: relays.WebSocket, clock }),
    storage: memoryStorage(),
    clock,
    curve,
    warn() {},
  });

  async function settle(promise) {
    let done = false;
    const finish = () => {
      done = true;
    };
    promise.then(finish, finish);
    while (!done) await clock.advance(5);
    return promise;
  }

  onTestFinished(() => settle(network.close()));
  await settle(network.directory.setAdmins([admin.pubkey], 1000));
  const store = await openStore(network);
  /** Stands in for the web: a test says what it answers. */
  const fetch = vi.fn();
  const { tools } = nostrTools()({
    ...network,
    store,
    fetch,
    records: openRecords(network, store),
    storage: (name) => storageCorner(network.storage, `pack/${name}/`),
    admin: () => admin.pubkey,
    isAdmin: (pubkey) => pubkey === admin.pubkey,
    send: async (parcels) => (await network.outbox.add(parcels)).report(),
    compose: (draft) => composeMessage(network, draft),
    settings: () => ({ timezone: "Europe/Berlin" }),
  });
  const toolNamed = (name) => tools.find((tool) => tool.name === name || tool.aliases?.includes(name));
  const inputOf = (name, args) => checkArguments(toolNamed(name), JSON.stringify(args));
  const action = async (name, args) => actionOf(toolNamed(name), await inputOf(name, args));

  /** Passing the same `journal` twice resumes the call, as after a crash. */
  async function call(name, args = {}, { journal = new Map(), maxOutputBytes = 65_536 } = {}) {
    await action(name, args);
    async function once(key, produce) {
      if (!journal.has(key)) journal.set(key, JSON.stringify(await produce()));
      return JSON.parse(journal.get(key));
    }
    const signal = new AbortController().signal;
    const execution = { clock, signal, once, maxOutputBytes, labels: [], redact: (text) => text };
    const { content, labels } = await settle(execute(toolNamed(name), await inputOf(name, args), execution));
    return { ...JSON.parse(content), labels, bytes: Buffer.byteLength(content) };
  }

  async function post(args, options) {
    const result = await call("nostr_post", args, options);
    return { ...result, event: relay.find({ ids: [result.event_id] })[0] };
  }

  /** Someone who uses a relay of their own, and says so on ours. */
  async function remotePerson(url) {
    const theirs = relays.add(url);
    const them = person(theirs);
    relay.put(await them.publish({ kind: 10002, tags: [["r", url]] }));
    return { ...them, relay: theirs };
  }

  return {
    clock,
    relays,
    relay,
    me,
    admin,
    person,
    remotePerson,
    action,
    call,
    post,
    store,
    fetch,
    settle,
    transport: network.transport,
    directory: network.directory,
    now: Math.floor(clock.now() / 1000),
    query: (filter, options) => call("nostr_query", { filter }, options),
    coreSpecs: tools.filter(({ core }) => core).map(specOf),
  };
}
