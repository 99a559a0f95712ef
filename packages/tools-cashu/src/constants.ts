/** NIP-01, NIP-09, NIP-57, NIP-60 and NIP-61. */
export const KIND = {
  profile: 0,
  zapRequest: 9734,
  deletion: 5,
  token: 7375,
  history: 7376,
  nutzap: 9321,
  nutzapInfo: 10019,
  wallet: 17375,
};

/** What a mint must support for nutzaps: locking ecash to a key (NUT-11), and proof that it signed (NUT-12). */
export const NUTZAP_NUTS = ["11", "12"];

/** The name of the wallet's part of local storage. The number is the format version of every row in it. */
export const STORAGE_NAME = "cashu1";

/** The key prefixes of rows that stand for work still to do. */
export const PENDING = { operation: "operation/", invoice: "invoice/", unsent: "unsent/", nwc: "nwc/" };

/** The key prefix of tokens that were taken out for the agent's own code, until it has passed them on. */
export const WITHDRAWN = "withdrawn/";

/** The prefix of a Lightning payment's `subject`. Unlike a token or a nutzap, an invoice is never paid twice. */
export const MELT_PREFIX = "melt:";

export const PAID_LATE =
  "the same payment has just gone through, after its call had ended, and this would be a second one";
