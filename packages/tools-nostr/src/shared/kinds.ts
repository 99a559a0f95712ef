export const PROFILE = 0;
export const NOTE = 1;
export const FOLLOWS = 3;
export const DELETION = 5;
export const REPOST = 6;
export const REACTION = 7;
export const GENERIC_REPOST = 16;
export const COMMENT = 1111;
export const ZAP_RECEIPT = 9735;
export const RELAY_LIST = 10002;
export const ARTICLE = 30023;

export const REPOST_KINDS = [REPOST, GENERIC_REPOST];
/** NIP-04, and NIP-17 with its seals and wraps. */
export const DM_KINDS = [4, 13, 14, 15, 1059, 21059];
/** NIP-60 and NIP-61. */
export const WALLET_KINDS = [7374, 7375, 7376, 9321, 10019, 17375, 37375];
export const SKILL_KINDS = [10123, 31120, 31123, 31124];
/** NIP-51. */
export const LIST_KINDS = [
  10000, 10001, 10003, 10004, 10005, 10006, 10007, 10009, 10012, 10015, 10020, 10030, 30000, 30001, 30002, 30003, 30004,
  30005, 30007, 30015, 30030, 39089,
];
