import type { StoredLogin } from "./stored.ts";

export type Mode = StoredLogin["mode"];

export const MODES: Record<Mode, { title: string; about: string }> = {
  agent: { title: "Run an agent here", about: "Sign in with the agent's key. It runs while this tab is open." },
  admin: { title: "Talk to my agents", about: "Sign in as yourself, and chat with them by DM." },
};

export const METHODS = {
  create: { title: "Create a new agent", about: "A fresh key, with 12 words to write down." },
  key: { title: "Secret key", about: "An nsec or a seed phrase, kept under a password." },
  extension: { title: "Browser extension", about: "The key stays in your NIP-07 extension." },
  bunker: { title: "Bunker", about: "A remote NIP-46 signer, by link or QR code." },
  script: { title: "Signer script", about: "One that this site provides, as for a USB device." },
  npub: { title: "Read-only", about: "Look at what an npub has made public." },
};

export type Method = keyof typeof METHODS;

/** Admin mode lacks two methods: a new key has no agents to talk to, and a public key cannot read or send DMs. */
export const METHODS_BY_MODE: Record<Mode, Method[]> = {
  agent: ["create", "key", "extension", "bunker", "script", "npub"],
  admin: ["extension", "bunker", "key", "script"],
};
