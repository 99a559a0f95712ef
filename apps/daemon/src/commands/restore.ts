import { keySigner } from "@didactyl/agent";
import { holdsAgent, summariseState } from "@didactyl/agent/settings";
import { eventsInForce, keepInMirror, mirroredEvents, type Survey } from "@didactyl/nostr/backup";
import { DidactylError, plural, seconds, systemClock, union } from "@didactyl/util";
import { npubEncode } from "nostr-tools/nip19";
import { readBackup, readInput } from "../backup/file.ts";
import { importEvents } from "../backup/import.ts";
import { describeState, surveyAndReport } from "../backup/report.ts";
import { parseSecret, type TypedSecret } from "../backup/secret.ts";
import { editJsonc } from "../config/jsonc.ts";
import { checkConfig, loadConfig, parseConfig } from "../config/load.ts";
import { curve } from "../curve.ts";
import { writePrivate } from "../home/files.ts";
import { type Home, type HomeFlags, locateHome } from "../home/home.ts";
import { createKey, markKeyUsed, readKey } from "../home/keys.ts";
import { claimHome } from "../home/running.ts";
import { openHomeStorage } from "../home/storage.ts";
import { configText } from "../setup/setup.ts";
import { commandLine, inTerminal, printErr, say } from "../terminal/text.ts";
import { connect } from "../transport.ts";

export interface RestoreFlags extends HomeFlags {
  key?: string;
  relays?: string;
  backup?: string;
}

const SKILL_KINDS = [31123, 31124];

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
  if (relays !== undefined) return union(configured, parseRelays(relays));
  if (configured.length > 0 || backup) return configured;
  return inTerminal() ? (await import("../backup/questions.ts")).askRelays(parseRelays) : parseRelays("");
}

/** Why there is nothing to restore, if that is so. Skills alone count: they may be all that a key has. */
function whyNothing({ events, answered }: Survey): string | undefined {
  if (holdsAgent(events) || events.some(({ kind }) => SKILL_KINDS.includes(kind))) return undefined;
  if (answered.length === 0) return "No relay answered. Check the address, or try another of its relays.";
  const found = events.length > 0 ? "none of an agent's records" : "nothing";
  return `No agent was found here. Found ${found} by this key on ${answered.join(", ")}. Check the key, or try another of its relays.`;
}

/** Adds relays to the config. Nothing else goes there: a value in the file would overrule the agent's records. */
function addRelays(home: Home, relays: string[]): void {
  const text = configText(home);
  const before = parseConfig(text, home.configFile).config.relays;
  const after = union(before, relays);
  writePrivate(home.configFile, after.length > before.length ? editJsonc(text, [[["relays"], after]]) : text);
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
  const existingKey = readKey(home.keyFile);
  if (existingKey && existingKey.pubkey !== pubkey) {
    throw new DidactylError("other_key", `${home.folder} holds another agent, ${existingKey.npub}. ${elsewhere}`);
  }
  let given = await relaysFrom(flags, config.relays);
  const file = flags.backup ? await readBackup(flags.backup, pubkey) : [];

  const claim = claimHome(home);
  if (!claim) throw new DidactylError("busy", "An agent is running in this home. Stop it first.");
  const transport = connect(given, signer);
  try {
    say(`Looking for ${npub}…`);
    let survey = await surveyAndReport(transport, pubkey, file);
    while (!flags.backup) {
      const finding = whyNothing(survey);
      if (!finding) break;
      if (!inTerminal()) throw new DidactylError("nothing_found", `${finding} Nothing was changed.`);
      say(`${finding} Nothing has been written.`);
      given = union(config.relays, await (await import("../backup/questions.ts")).askRelays(parseRelays));
      transport.setRelays(given);
      survey = await surveyAndReport(transport, pubkey);
    }
    const events = eventsInForce([...survey.events, ...file], seconds(systemClock));
    if (events.length === 0)
      throw new DidactylError("nothing_found", "All that the backup holds has expired. Nothing was changed.");
    const sources = [...(flags.backup ? ["the backup"] : []), ...survey.answered].join(", ");
    const state = describeState(await summariseState(signer, events));
    say(`Found ${plural(events.length, "event")} in ${sources}:\n${state}`);

    const relays = flags.backup && given.length > 0 ? given : union(given, survey.answered);
    const storage = openHomeStorage(home, npub);
    try {
      const local = await mirroredEvents(storage);
      await keepInMirror(storage, events);
      addRelays(home, relays);
      if (!existingKey) createKey(home.keyFile, secret, words);
      markKeyUsed(home);
      if (flags.backup) await importEvents({ pubkey, storage, local, relays, transport, running: false }, file, survey);
    } finally {
      storage.close();
    }
    if (settings.admin || settings.llm)
      printErr(`The admin or model in ${home.configFile} will replace what was found.`);
    say(`Restored in ${home.folder}\nRun it with: ${commandLine("start", home)}`);
  } finally {
    transport.close();
    claim.release();
  }
}
