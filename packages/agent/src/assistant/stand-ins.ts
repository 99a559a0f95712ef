// What the shared parts are handed in an assistant, in the place of parts that only an agent has.
import type { Model } from "@didactyl/core";
import type { People } from "../intake/people.ts";

const nothing = async (): Promise<undefined> => undefined;

/** No other runtime can have a run of ours. */
export const ALONE = {
  mayWorkOn: () => true,
  progressElsewhere: nothing,
  beforeAnswer: nothing,
  beforeEffect: nothing,
};

/** Every run is the user's own, so nothing is counted. With no sats to spend, each payment asks. */
export const NO_BUDGET = {
  metered: (model: Model) => model,
  isSpent: () => false,
  satsLeft: () => 0,
  spend: () => ({}),
  dueNotice: () => undefined,
};

/** No run starts unasked, so none has a report to send or a chain to go on with. */
export const NO_TRIGGERS = {
  followUpOf: () => ({ changes: {}, runs: [], reports: [] }),
  toAdmin: async () => ({}),
  notices: { addToThread: () => ({}) },
};

/** Packs add nothing to a prompt, since they would have to read the user's records before any call. */
export const NO_ADDITIONS = {
  attachments: { read: nothing, imagesOf: () => undefined },
  packTexts: { addedIn: () => [] },
};

/** The user is the admin. `key` gives theirs, once the signer has been asked for it. */
export const onlyTheUser = (key: () => string | undefined): People => ({
  admin: key,
  admins: () => [key() ?? []].flat(),
  tierOf: (pubkey) => (pubkey === key() ? "admin" : "stranger"),
});
