/** NIP-09, NIP-60 and NIP-61. */
export const KIND = { deletion: 5, token: 7375, history: 7376, nutzap: 9321, nutzapInfo: 10019, wallet: 17375 };

/** What a mint must support for nutzaps: locking ecash to a key (NUT-11), and proof that it signed (NUT-12). */
export const NUTZAP_NUTS = ["11", "12"];

/** The wallet's corner of local storage. The number is the version of every row in it. */
export const STORAGE_NAME = "cashu1";

/** Folders in that corner whose rows are work still to do. */
export const UNFINISHED = { operation: "operation/", invoice: "invoice/", unsent: "unsent/" };
