/** The time limit of a tool that fetches one document. */
export const FETCH_TIMEOUT_MS = 10_000;
