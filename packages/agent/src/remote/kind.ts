/** The kind of the ephemeral events that carry remote control over Nostr. */
export const REMOTE_CONTROL = 21079;
