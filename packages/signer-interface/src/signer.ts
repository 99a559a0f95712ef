export interface EventTemplate {
  kind: number;
  created_at: number;
  tags: string[][];
  content: string;
}

export interface NostrEvent extends EventTemplate {
  id: string;
  pubkey: string;
  sig: string;
}

export interface Cipher {
  encrypt(pubkey: string, plaintext: string, signal?: AbortSignal): Promise<string>;
  decrypt(pubkey: string, ciphertext: string, signal?: AbortSignal): Promise<string>;
}

/**
 * NIP-07's shape, so `window.nostr` is a signer as it stands. Keys are lowercase hex.
 *
 * A signer that is away or locked rejects with a `DidactylError` whose code is `signer_unavailable`, and the
 * work is tried again later. Any other rejection from `decrypt` means that the ciphertext is unreadable.
 */
export interface Signer {
  getPublicKey(signal?: AbortSignal): Promise<string>;
  signEvent(template: EventTemplate, signal?: AbortSignal): Promise<NostrEvent>;
  nip04?: Cipher;
  nip44?: Cipher;
  /** True if the key is in this process. Otherwise strangers' gift wraps are opened at a limited rate. */
  local?: boolean;
}
