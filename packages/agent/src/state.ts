import {
  createRecords,
  type Network,
  type OpenStore,
  type OwnRelays,
  openNetwork,
  openOwnRelays,
  openStore,
  type Records,
} from "@didactyl/nostr";
import { createListeners, memoryStorage, systemClock } from "@didactyl/util";
import type { AgentOptions, AgentStatus } from "./agent.ts";
import type { Emit } from "./events.ts";
import { createPeople } from "./intake/people.ts";
import { openSeen, type Seen } from "./intake/seen.ts";
import { createRetriedTask } from "./retry.ts";
import { checkFormat } from "./runs/journal.ts";
import type { Uses } from "./services.ts";
import { createSecrets } from "./settings/secrets.ts";
import { openSettingsStore, type SettingsStore } from "./settings/store.ts";
import { watchSigner } from "./signer-health.ts";

/** What an agent knows before it does anything: its relays, its records, its settings and its people. */
export interface State extends Uses<"people" | "redact" | "timezone"> {
  network: Network;
  seen: Seen;
  store: OpenStore;
  records: Records;
  settingsStore: SettingsStore;
  ownRelays: OwnRelays;
  /** Publishes our relay lists now, or as soon as that can be done. */
  publishLists(): Promise<void>;
  /** Hears of a change to the settings or to whom the admin follows. */
  onChange(listener: () => void): () => void;
  /** Hears when a relay has connected. */
  onConnect(listener: () => void): void;
  /** Reads the relays, giving a silent one `patienceMs`. */
  load(patienceMs: number): Promise<void>;
  /** What the status says of the signer and of the first reading of the relays. */
  health(): Pick<AgentStatus, "signerError" | "loading">;
  /** Starts publishing what the relays lack: our lists, and settings that changed in the file. */
  publish(): void;
}

/** `onStop` is handed what has to be undone, in case a later step fails. */
export async function openState(
  options: AgentOptions,
  emit: Emit,
  onStop: (cleanup: () => unknown) => void,
): Promise<State> {
  const { transport, curve, lookupRelays, clock = systemClock, storage = memoryStorage() } = options;
  const { signer, error: signerError } = watchSigner(options.signer, () => emit("change", { what: "role" }));
  const { learn, redact } = createSecrets([...(options.secrets ?? []), ...(options.model?.secrets ?? [])]);
  for (const given of [options.settings, options.overrides]) learn(given ?? {});
  await checkFormat(storage);
  const seen = await openSeen(storage, clock);

  const changed = createListeners();
  const connected = createListeners();
  const network = await openNetwork({
    signer,
    transport,
    storage,
    clock,
    curve,
    lookupRelays,
    trustedRelays: [options.settings, options.overrides]
      .flatMap((given) => given?.groups ?? [])
      .map(({ relay }) => relay),
    warn: (code, message) => emit("warning", { code, message: redact(message) }),
    onPeopleChange: changed.emit,
    onStatus(status) {
      emit("relay", status);
      if (status.state === "connected") connected.emit();
    },
  });
  onStop(network.close);

  const store = await openStore(network, options.newKey);
  const records = createRecords(network, store, { keepDecrypted: options.keepDecrypted });
  const ownRelays = await openOwnRelays(network, store, options.announce ?? false);
  const settingsStore = await openSettingsStore(network, store, records, {
    file: options.settings ?? {},
    overrides: {
      ...options.overrides,
      ...(options.admin && { admin: { ...options.overrides?.admin, pubkey: options.admin } }),
    },
    onChange(settings) {
      learn(settings);
      emit("change", { what: "settings" });
      changed.emit();
    },
  });
  await settingsStore.reload();
  network.directory.setSearchRelays(() => settingsStore.current().search_relays);

  const people = createPeople(
    network.pubkey,
    options.owners ?? [],
    settingsStore.current,
    network.directory.follows,
    options.audience !== undefined,
  );
  const relayLists = createRetriedTask(network, "Publishing my relay lists", ownRelays.publish);
  const tasks = [relayLists, createRetriedTask(network, "Storing the settings", settingsStore.storePending)];
  for (const task of tasks) connected.add(task.retryNow);
  let systemZone: string | undefined;
  let isLoading = !options.newKey;

  async function finishLoading(): Promise<void> {
    await settingsStore.reload();
    isLoading = false;
    emit("change", { what: "settings" });
  }

  return {
    network,
    seen,
    store,
    records,
    settingsStore,
    ownRelays,
    people,
    redact,
    publishLists: relayLists.run,
    health: () => ({ signerError: signerError(), loading: isLoading || undefined }),
    onChange: changed.add,
    onConnect: connected.add,
    timezone() {
      // Only when first needed, since loading the time zone data is a noticeable part of a start.
      systemZone ??= new Intl.DateTimeFormat().resolvedOptions().timeZone;
      return settingsStore.current().timezone ?? systemZone;
    },
    async load(patienceMs) {
      const deadline = clock.now() + patienceMs;
      const followAdmins = (ms: number): Promise<void> => network.directory.setAdmins(people.admins(), ms);
      await Promise.all([store.sync(patienceMs), followAdmins(patienceMs)]);
      isLoading &&= !store.isHeard();
      await settingsStore.reload();
      if (isLoading)
        void store.untilHeard().then(createRetriedTask(network, "Reading the settings", finishLoading).start);
      await followAdmins(Math.max(500, deadline - clock.now()));
      changed.add(() => void followAdmins(patienceMs));
    },
    publish() {
      network.outbox.retry();
      for (const task of tasks) task.start();
    },
  };
}
