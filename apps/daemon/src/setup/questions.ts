import { confirm, intro, isCancel, log, outro, password, select, text } from "@clack/prompts";
import { PROVIDERS, PUBLIC_RELAYS, parseHttpUrl } from "@didactyl/agent/settings";
import { DidactylError, messageOf } from "@didactyl/core";
import { parsePublicKey } from "@didactyl/signer-interface";
import { npubEncode } from "nostr-tools/nip19";
import { checkConfig } from "../config/load.ts";
import { printable } from "../terminal/text.ts";
import type { ModelChoice } from "./setup.ts";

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

async function askApiKey(message: string): Promise<string | undefined> {
  const parse = (api_key = ""): string | undefined => checkConfig({ llm: { api_key } }, () => "API key").llm?.api_key;
  return parse(await answer(password({ message, validate: problemWith(parse), clearOnError: true })));
}

/** Undefined leaves the model as it is. */
export async function askModel(
  current: ModelChoice | undefined,
  keyInEnvironment: boolean,
): Promise<ModelChoice | undefined> {
  const presets = Object.entries(PROVIDERS);
  const keep = current?.model
    ? { label: `Keep ${printable(current.model)}` }
    : { label: "None for now", hint: "slash commands still work" };
  const choice = await answer(
    select<string>({
      message: "Which model should it think with?",
      options: [
        { value: "keep", ...keep },
        ...presets.map(([value, { label, model }]) => ({ value, label, hint: model })),
        { value: "url", label: "Another URL", hint: "any OpenAI-compatible endpoint" },
      ],
    }),
  );
  if (choice === "keep") return undefined;

  const [provider, preset] = presets.find(([name]) => name === choice) ?? [];
  const base_url =
    preset?.baseUrl ??
    parseHttpUrl(
      await answer(
        text({ message: "Its URL", placeholder: "http://localhost:8080/v1", validate: problemWith(parseHttpUrl) }),
      ),
    );
  const unnamed = (typed?: string): string | undefined =>
    typed?.trim() ? undefined : "Give the name that the server lists it under.";
  const model = preset?.model ?? (await answer(text({ message: "The model's name", validate: unnamed }))).trim();
  const kept = base_url === current?.base_url ? current.api_key : undefined;
  if (keyInEnvironment || preset?.needsKey === false) return { provider, base_url, model, api_key: kept };
  const hint = kept ? "Enter keeps the saved one" : preset ? "Enter to add it later" : "Enter if it needs none";
  return { provider, base_url, model, api_key: (await askApiKey(`Its API key (${hint})`)) ?? kept };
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
