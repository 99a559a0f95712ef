import {
  type OpenStore,
  type OwnRelays,
  openNetwork,
  openOwnRelays,
  openRecords,
  openStore,
  type Records,
} from "@didactyl/nostr";
import { memoryStorage, systemClock } from "@didactyl/util";
import type { AgentOptions } from "./agent.ts";
import type { Base, Emit } from "./base.ts";
import { type Chore, chore } from "./chore.ts";
import { checkFormat } from "./journal/journal.ts";
import { openSeen, type Seen } from "./journal/seen.ts";
import { knownPeople } from "./people.ts";
import { secretKeeper } from "./secrets.ts";
import { openPortable, type Portable } from "./settings/portable.ts";

/** What an agent knows before it does anything: its relays, its records, its settings and its people. */
export interface State {
  base: Base;
  seen: Seen;
  store: OpenStore;
  records: Records;
  portable: Portable;
  ownRelays: OwnRelays;
  relayLists: Chore;
  /** Hears of a change to the settings or to whom the admin follows. */
  onChange(listener: () => void): void;
  onConnect(listener: () => void): void;
  /** Reads the relays, giving a silent one `patienceMs`. */
  load(patienceMs: number): Promise<void>;
  /** Starts publishing what the relays lack: our lists, and settings that changed in the file. */
  publish(): void;
}

/** `onStop` is handed what has to be undone, in case a later step fails. */
export async function openState(
  options: AgentOptions,
  emit: Emit,
  onStop: (undo: () => unknown) => void,
): Promise<State> {
  const { signer, transport, curve, lookupRelays, clock = systemClock, storage = memoryStorage() } = options;
  const { learn, redact } = secretKeeper(options.secrets ?? []);
  for (const given of [options.settings, options.overrides]) learn(given ?? {});
  await checkFormat(storage);
  const seen = await openSeen(storage, clock);

  const listeners: (() => void)[] = [];
  const chores: Chore[] = [];
  const waitingForRelays: Pick<Chore, "hurry">[] = [];
  const changed = (): void => {
    for (const listener of listeners) listener();
  };
  const network = await openNetwork({
    ...{ signer, transport, storage, clock, curve, lookupRelays },
    warn: (code, message) => emit("warning", { code, message: redact(message) }),
    onPeopleChange: changed,
    onStatus(status) {
      emit("relay", status);
      if (status.state === "connected") for (const each of [...chores, ...waitingForRelays]) each.hurry();
    },
  });
  onStop(network.close);

  const store = await openStore(network, options.newKey);
  const records = openRecords(network, store);
  const ownRelays = await openOwnRelays(network, store, options.announce ?? false);
  const portable = await openPortable(network, store, records, {
    file: options.settings ?? {},
    overrides: { ...options.overrides, ...(options.admin && { admin: { pubkey: options.admin } }) },
    onChange(settings) {
      learn(settings);
      emit("change", { what: "settings" });
      changed();
    },
  });
  await portable.reload();

  const people = knownPeople(network.pubkey, options.owners ?? [], portable.current, network.directory.follows);
  const systemZone = new Intl.DateTimeFormat().resolvedOptions().timeZone;
  const timezone = (): string => portable.current().timezone ?? systemZone;
  const relayLists = chore(network, "Publishing my relay lists", ownRelays.publish);
  chores.push(relayLists, chore(network, "Storing the settings", portable.storePending));

  return {
    ...{ seen, store, records, portable, ownRelays, relayLists },
    base: { ...network, emit, redact, people, timezone, settings: portable.current },
    onChange: (listener) => void listeners.push(listener),
    onConnect: (hurry) => void waitingForRelays.push({ hurry }),
    async load(patienceMs) {
      const deadline = clock.now() + patienceMs;
      const followAdmins = (ms: number): Promise<void> => network.directory.setAdmins(people.admins(), ms);
      await Promise.all([store.sync(patienceMs), followAdmins(patienceMs)]);
      await portable.reload();
      await followAdmins(Math.max(500, deadline - clock.now()));
      listeners.push(() => void followAdmins(patienceMs));
    },
    publish() {
      network.outbox.retry();
      for (const each of chores) each.start();
    },
  };
}
