export { threadOf } from "@didactyl/nostr/reading";
