/** The kinds that the agent and its tools sign. A kind that is missing here makes the bunker ask its owner each time. */
const KINDS = [
  // DMs, seals, relay logins, Blossom tokens, presence, remote control and records.
  4, 13, 22242, 24242, 21078, 21079, 30078,
  // The profile, follows, and the relay lists.
  0, 3, 10002, 10050,
  // Notes, deletions, reposts, reactions, comments and articles.
  1, 5, 6, 7, 16, 1111, 30023,
  // Skills, and the list of adopted ones.
  10123, 31123, 31124,
  // The wallet (NIP-60 and NIP-61), and zap requests.
  7375, 7376, 9321, 9734, 10019, 17375,
  // Lists (NIP-51).
  10000, 10001, 10003, 10004, 10005, 10006, 10007, 10009, 10012, 10015, 10020, 10030, 30000, 30001, 30002, 30003, 30004,
  30005, 30007, 30015, 30030, 39089,
];

/** What a bunker is asked to allow. Some drop a bare `sign_event`, so each kind is named as well. */
export const PERMISSIONS = [
  "get_public_key,nip04_encrypt,nip04_decrypt,nip44_encrypt,nip44_decrypt,sign_event",
  ...KINDS.map((kind) => `sign_event:${kind}`),
].join();
