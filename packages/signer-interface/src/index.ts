export { type Curve, signsId } from "./curve.ts";
export * from "./deprecated.ts";
export { eventId, isAuthentic } from "./event.ts";
export { eventSchema, unsignedEventSchema } from "./event-schema.ts";
export { bareIdentifier, decodeNip19, parsePublicKey } from "./keys.ts";
export { parseSecretKey } from "./secret-key.ts";
export type { Cipher, EventTemplate, NostrEvent, Signer } from "./signer.ts";
