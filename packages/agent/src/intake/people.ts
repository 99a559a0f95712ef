import type { Settings } from "../settings/schema.ts";

export type Tier = "admin" | "peer" | "contact" | "audience" | "stranger";

/** Who is who. All keys are hex. */
export interface People {
  admin(): string | undefined;
  /** The admin's key, then the owner's other keys. */
  admins(): string[];
  /** A contact whom the settings ignore counts as a stranger. Of the `audience`, `admit` has yet to be asked. */
  tierOf(pubkey: string): Tier;
}

export function createPeople(
  self: string,
  owners: string[],
  settings: () => Settings,
  follows: () => ReadonlySet<string>,
  hasAudience: boolean,
): People {
  const admin = (): string | undefined => settings().admin?.pubkey;
  // Our own key never counts: each answer to it would be a new message.
  const admins = (): string[] => [...new Set([admin() ?? [], owners].flat())].filter((key) => key !== self);
  return {
    admin,
    admins,
    tierOf(pubkey) {
      const { peers, wot } = settings().security ?? {};
      if (pubkey === self) return "stranger";
      if (admins().includes(pubkey)) return "admin";
      if (peers?.includes(pubkey)) return "peer";
      if (wot === "chat" && follows().has(pubkey)) return "contact";
      return hasAudience && /^[0-9a-f]{64}$/.test(pubkey) ? "audience" : "stranger";
    },
  };
}
