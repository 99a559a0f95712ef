/** NIP-09, NIP-60 and NIP-61. */
export const KIND = { deletion: 5, token: 7375, history: 7376, nutzap: 9321, nutzapInfo: 10019, wallet: 17375 };

/** What a mint must support for nutzaps: locking ecash to a key (NUT-11), and proof that it signed (NUT-12). */
export const NUTZAP_NUTS = ["11", "12"];

/** The name of the wallet's part of local storage. The number is the format version of every row in it. */
export const STORAGE_NAME = "cashu1";

/** The key prefixes of rows that stand for work still to do. */
export const PENDING = { operation: "operation/", invoice: "invoice/", unsent: "unsent/" };
