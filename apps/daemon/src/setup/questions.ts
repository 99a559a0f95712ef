import { confirm, intro, isCancel, log, outro, password } from "@clack/prompts";
import { PUBLIC_RELAYS } from "@didactyl/agent/settings";
import { parsePublicKey } from "@didactyl/signer-interface";
import { DidactylError, messageOf } from "@didactyl/util";
import { npubEncode } from "nostr-tools/nip19";

export const begin = (): void => intro("Set up your agent. Enter takes the default.");
export const say = (message: string): void => log.info(message);
export const end = (message: string): void => outro(message);

export async function answer<Value>(question: Promise<Value>): Promise<Exclude<Value, symbol>> {
  const value = await question;
  if (isCancel(value)) throw new DidactylError("cancelled", "Cancelled. Nothing was changed.");
  return value as Exclude<Value, symbol>;
}

export function problemWith(parse: (typed: string) => unknown): (typed?: string) => string | undefined {
  return (typed = "") => {
    try {
      parse(typed);
      return undefined;
    } catch (error) {
      return messageOf(error);
    }
  };
}

/** Hex, or undefined to leave the admin as it is. */
export async function askAdmin(current?: string): Promise<string | undefined> {
  const parse = (typed = ""): string | undefined => (typed.trim() ? parsePublicKey(typed) : undefined);
  const hint = current ? `Enter keeps ${npubEncode(current).slice(0, 16)}…` : "Enter to use only this terminal";
  // Masked, because people paste their nsec here by mistake.
  const admin = parse(
    await answer(
      password({
        message: `Your npub, the one person it obeys (${hint})`,
        validate: problemWith(parse),
        clearOnError: true,
      }),
    ),
  );
  if (admin) say(npubEncode(admin));
  return admin;
}

/** Undefined leaves the relays as they are. */
export async function askRelays(current: string[], hasAdmin: boolean): Promise<string[] | undefined> {
  const hosts = (urls: string[]): string => urls.map((url) => new URL(url).host).join(", ");
  if (current.length) return (await answer(confirm({ message: `Stay on ${hosts(current)}?` }))) ? undefined : [];
  const message = `Join public relays, so that your phone can reach it? (${hosts(PUBLIC_RELAYS)})`;
  return (await answer(confirm({ message, initialValue: hasAdmin }))) ? PUBLIC_RELAYS : undefined;
}
