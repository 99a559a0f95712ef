export { type Curve, signsId } from "./curve.ts";
export * from "./deprecated.ts";
export { eventId, eventSchema, isAuthentic, unsignedEventSchema } from "./event.ts";
export { bareIdentifier, decodeNip19, parsePublicKey, parseSecretKey } from "./keys.ts";
export type { Cipher, EventTemplate, NostrEvent, Signer } from "./signer.ts";
