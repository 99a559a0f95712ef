import { keySigner } from "@didactyl/agent";
import { summariseState } from "@didactyl/agent/settings";
import { eventsInForce, keepInMirror, mirroredEvents, surveyRelays } from "@didactyl/nostr/backup";
import { DidactylError, seconds, systemClock } from "@didactyl/util";
import { npubEncode } from "nostr-tools/nip19";
import { readBackup, readInput } from "../backup/file.ts";
import { importEvents } from "../backup/import.ts";
import { describeState, tellSilent } from "../backup/report.ts";
import { parseSecret, type TypedSecret } from "../backup/secret.ts";
import { editJsonc } from "../config/jsonc.ts";
import { checkConfig, loadConfig, parseConfig } from "../config/load.ts";
import { curve } from "../curve.ts";
import { readText, writePrivate } from "../home/files.ts";
import { type Home, type HomeFlags, locateHome } from "../home/home.ts";
import { createKey, markKeyUsed, readKey } from "../home/keys.ts";
import { claimHome } from "../home/running.ts";
import { openHomeStorage } from "../home/storage.ts";
import { NEW_CONFIG } from "../setup/setup.ts";
import { commandLine, count, inTerminal, say, tell } from "../terminal/text.ts";
import { connect } from "../transport.ts";

export interface RestoreFlags extends HomeFlags {
  key?: string;
  relays?: string;
  backup?: string;
}

async function secretFrom({ key, backup }: RestoreFlags): Promise<TypedSecret> {
  const given = key ?? (process.env.DIDACTYL_NSEC?.trim() || undefined);
  if (given === undefined && inTerminal()) return (await import("../backup/questions.ts")).askSecret(parseSecret);
  const typed = given ?? (process.stdin.isTTY || backup === "-" ? "" : await readInput("-", 1));
  if (!typed.trim()) throw new DidactylError("bad_flag", "Give the seed phrase or nsec on stdin, or with --key.");
  return parseSecret(typed);
}

function parseRelays(typed: string): string[] {
  const { relays } = checkConfig({ relays: typed }, () => "--relays");
  if (relays.length === 0) throw new DidactylError("bad_flag", "Name one of the agent's relays with --relays URL.");
  return relays;
}

async function relaysFrom({ relays, backup }: RestoreFlags, configured: string[]): Promise<string[]> {
  if (relays !== undefined) return [...new Set([...configured, ...parseRelays(relays)])];
  if (configured.length > 0 || backup) return configured;
  return inTerminal() ? (await import("../backup/questions.ts")).askRelays(parseRelays) : parseRelays("");
}

/** Adds relays to the config. Nothing else goes there: a value in the file would overrule the agent's records. */
function addRelays({ configFile }: Home, relays: string[]): void {
  const saved = readText(configFile);
  const text = saved?.trim() ? saved : NEW_CONFIG;
  const before = parseConfig(text, configFile).config.relays;
  const after = [...new Set([...before, ...relays])];
  writePrivate(configFile, after.length > before.length ? editJsonc(text, [[["relays"], after]]) : text);
}

export async function restore(flags: RestoreFlags): Promise<void> {
  const home = locateHome(flags);
  const { config, settings } = loadConfig({ ...home, configRequired: false });
  const elsewhere = "Nothing was changed. Restore into another folder with --home DIR.";
  if (config.signer.bunker) throw new DidactylError("other_key", `This home signs through a bunker. ${elsewhere}`);
  const { secret, words } = await secretFrom(flags);
  const signer = keySigner(secret, { curve });
  const pubkey = await signer.getPublicKey();
  const npub = npubEncode(pubkey);
  const resident = readKey(home.keyFile);
  if (resident && resident.pubkey !== pubkey) {
    throw new DidactylError("other_key", `${home.folder} holds another agent, ${resident.npub}. ${elsewhere}`);
  }
  const given = await relaysFrom(flags, config.relays);
  const file = flags.backup ? await readBackup(flags.backup, pubkey) : [];

  const claim = claimHome(home);
  if (!claim) throw new DidactylError("busy", "An agent is running in this home. Stop it first.");
  const transport = connect(given, signer);
  try {
    say(`Looking for ${npub}…`);
    const survey = await surveyRelays(transport, pubkey, file);
    tellSilent(survey);
    const events = eventsInForce([...survey.events, ...file], seconds(systemClock));
    if (events.length === 0) {
      const finding =
        survey.answered.length > 0
          ? `Found nothing by this key on ${survey.answered.join(", ")}. Check the key, or try another of its relays.`
          : "No relay answered. Check the address, or try another of its relays.";
      throw new DidactylError("nothing_found", `${finding} Nothing was changed.`);
    }
    const sources = [...(flags.backup ? ["the backup"] : []), ...survey.answered].join(", ");
    say(
      `Found ${count(events.length, "event")} in ${sources}:\n${describeState(await summariseState(signer, events))}`,
    );

    const relays = flags.backup && given.length > 0 ? given : [...new Set([...given, ...survey.answered])];
    const storage = openHomeStorage(home, npub);
    try {
      const local = await mirroredEvents(storage);
      await keepInMirror(storage, events);
      addRelays(home, relays);
      if (!resident) createKey(home.keyFile, secret, words);
      markKeyUsed(home);
      if (flags.backup) await importEvents({ pubkey, storage, local, relays, transport, running: false }, file, survey);
    } finally {
      storage.close();
    }
    if (settings.admin || settings.llm) tell(`The admin or model in ${home.configFile} will replace what was found.`);
    say(`Restored in ${home.folder}\nRun it with: ${commandLine("start", home)}`);
  } finally {
    transport.close();
    claim.release();
  }
}
