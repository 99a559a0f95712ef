/** The record that holds every key which may still have credit on it. */
export const ACCOUNTS = "didactyl/credit";
/** The start of every local row that stands for unfinished work. */
export const UNFINISHED = "credit/";
export const DEPOSIT = `${UNFINISHED}deposit`;
export const REFUNDS = `${UNFINISHED}refund/`;

export const DEFAULT_FLOAT_SATS = 200;
export const DEFAULT_DAILY_SATS = 2000;
/** A provider holds back what the longest answer could cost, so with no limit it would need a far larger float. */
export const PAID_MAX_TOKENS = 4096;
