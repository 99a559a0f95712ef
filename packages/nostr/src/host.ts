import type { LocalStorage } from "@didactyl/util";
import type { AsAdmin } from "./as-admin.ts";
import type { Directory } from "./directory.ts";
import type { Composed, Draft } from "./dm/compose.ts";
import type { Protocol } from "./dm/envelope.ts";
import type { Parcel } from "./outbox.ts";
import type { Runtime } from "./runtime.ts";
import type { Records } from "./store/records.ts";
import type { Store } from "./store/store.ts";
import type { Report } from "./transport.ts";

/** All that a tool pack sees of the agent. */
export interface Host extends Omit<Runtime, "storage"> {
  /** The admin's key in hex, or with no admin the owner's. It can change while the agent runs. */
  admin(): string | undefined;
  /** True for the admin's key and the owner's other keys. */
  isAdmin(pubkey: string): boolean;
  /** False while another runtime of this key is the active one, when a pack should start nothing by itself. */
  isActive(): boolean;
  /** False if no runtime of this key is known to be active, so that no trigger will fire. */
  isActiveAnywhere?(): boolean;
  /** Whether the agent is in a NIP-29 group with this id. Its relay shows the agent what it may hide from others. */
  isInGroup?(id: string): boolean;
  store: Store;
  records: Records;
  directory: Pick<Directory, "searched" | "listsOf" | "follows"> &
    Partial<Pick<Directory, "adminLists" | "searchRelays">>;
  /** Hands signed events to the outbox, which retries them. Resolves with how the first parcel's first attempt went. */
  send(parcels: Parcel[]): Promise<Report>;
  /** Signs a DM for `send`. Without a protocol it takes the one that the recipient is known to read. */
  compose(draft: Omit<Draft, "protocol"> & { protocol?: Protocol }): Promise<Composed>;
  /** The protocols that someone is known to read, the one that they last used first. NIP-04 if nothing is known. */
  protocolsOf?(pubkey: string): Promise<Protocol[]>;
  /** For acts in the admin's own name. Only an agent has it. */
  asAdmin?(): Promise<AsAdmin>;
  /** For URLs that come from the model or from other people's events. The app can restrict where it may connect. */
  fetch: typeof fetch;
  /** Local storage for one pack alone. Pass the pack's name. */
  storage(name: string): LocalStorage;
  /** The settings that packs act on. They hold no secret. */
  settings(): { timezone: string; blossomServers: string[]; mints: string[] };
  /** `wallet.nwc`. It holds a secret, which no tool may give out. */
  walletConnect?(): string | undefined;
  /** The `search` setting. It holds an API key, which no tool may give out. */
  searchSettings?(): { provider?: "searxng" | "brave" | "duckduckgo"; base_url?: string; api_key?: string } | undefined;
}
