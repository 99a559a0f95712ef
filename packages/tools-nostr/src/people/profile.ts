export { type Profile, profileIn } from "@didactyl/nostr/reading";
