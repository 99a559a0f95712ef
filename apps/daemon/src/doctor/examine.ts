import { existsSync } from "node:fs";
import type { Agent } from "@didactyl/agent";
import { relayUrls } from "@didactyl/nostr";
import { type LoadedConfig, loadConfig } from "../config/load.ts";
import { curve } from "../curve.ts";
import { checkRunnable } from "../daemon.ts";
import type { Home } from "../home/home.ts";
import { isRunning, type RunInfo, readRunInfo } from "../home/running.ts";
import { type HomeStorage, openHomeStorage } from "../home/storage.ts";
import { serveHttp } from "../http/server.ts";
import { embeddedRelay } from "../relay/embedded-relay.ts";
import { type Identity, openIdentity, requireAgent } from "../signer.ts";
import { inTime, observe } from "../status/observer.ts";
import { commandLine, tell } from "../terminal/text.ts";
import { nodeTransport } from "../transport.ts";
import { checkInbox } from "./admin.ts";
import { clockWitness } from "./clock.ts";
import { type Finding, fail, failing, ok, skip, type Verdict, warn } from "./finding.ts";
import { checkFiles, checkPort, checkSandbox } from "./machine.ts";
import { checkModel } from "./model.ts";
import { makeProbes, type Probes } from "./probes.ts";
import { checkRelay } from "./relay.ts";
import { homeRemedy, howToDrop, signerRemedy } from "./remedies.ts";

/** A local server may have to load its model first, and a person may have to approve a bunker's request. */
const SLOW_STEP_FACTOR = 6;

export interface Examination {
  home: Home;
  /** The deadline of one step. */
  ms: number;
  report(finding: Finding): void;
  /** Is told each secret before a finding could hold it. */
  hide(secrets: string[]): void;
  onEnd(cleanup: () => void): void;
}

interface Patient extends Examination {
  loaded: LoadedConfig;
  daemon: RunInfo | undefined;
  say(check: string, verdict: Verdict): void;
}

async function openSigner({ home, ms, loaded, daemon, hide, onEnd, say }: Patient): Promise<[Identity, Probes]> {
  const { bunker } = loaded.config.signer;
  requireAgent(home, loaded.config, "the user that you run as.");
  const key = await inTime(
    ms * SLOW_STEP_FACTOR,
    "The bunker did not answer.",
    openIdentity(bunker, home, { info: (_, text) => tell(text), warn: (_, text) => tell(text) }),
  );
  onEnd(key.close);
  hide(key.spellings);
  const where = key.signer.local ? "The key" : "The bunker";
  const probes = await inTime(ms * 3, `${where} did not answer.`, makeProbes(key.signer, key.pubkey));
  say("signer", ok(`${where} signs, encrypts and decrypts as ${key.npub}.`));
  if (daemon && daemon.npub !== key.npub)
    say("signer", fail(`The running daemon is another agent, ${daemon.npub}.`, "Restart it, or unset DIDACTYL_NSEC."));
  return [key, probes];
}

/** The embedded relay of a stopped agent, on a port of its own so that a start is not in the way. */
async function standInRelay({ events }: HomeStorage, pubkey: string, { onEnd }: Patient): Promise<string> {
  const { upgrade, close } = embeddedRelay({ events, owners: () => [pubkey], curve });
  const server = await serveHttp({ host: "127.0.0.1", port: 0, token: "", routes: [], upgrade, onError() {} });
  onEnd(server.close);
  onEnd(close);
  return `ws://${server.authority}`;
}

async function examineAgent(patient: Patient, { signer, pubkey, npub }: Identity, probes: Probes): Promise<void> {
  const { home, ms, loaded, daemon, say, report, hide, onEnd } = patient;
  const { config } = loaded;
  const init = commandLine("init", home);
  const storage = openHomeStorage(home, npub);
  onEnd(storage.close);
  const embeddedOnly = config.relays.length === 0;
  const configured = embeddedOnly ? (daemon?.relays ?? [await standInRelay(storage, pubkey, patient)]) : config.relays;
  const look = (agent: Agent) => ({ ...agent.status(), settings: agent.settings() });
  const { settings, admin, ...state } = await inTime(
    Math.max(ms * 3, 15_000),
    "The agent's settings could not be read in time.",
    observe({ loaded, signer, storage, transport: nodeTransport(configured) }, look),
  );
  const { llm } = settings;
  hide([llm, ...Object.values(llm?.providers ?? {})].flatMap((provider) => provider?.api_key ?? []));

  const relays = state.relays.map(({ url }) => url);
  const searched = relayUrls([...relays, ...(embeddedOnly ? [] : config.lookup_relays)]);
  const clock = clockWitness();
  const modelCheck = { settings, config, home, init, fetch: clock.fetch, ms: ms * SLOW_STEP_FACTOR };
  const model = checkModel(modelCheck).catch(failing(`Mend "llm" in the config, or set the model anew with: ${init}`));
  const dates = Promise.all(embeddedOnly ? [] : relays.map((url) => clock.askRelay(url, ms)));
  const inbox = admin
    ? checkInbox(admin, searched, signer, ms)
    : warn("No admin is set, so only this machine can talk to the agent.", `Run: ${init} --admin NPUB`);
  if (embeddedOnly)
    say("relays", warn("Only the embedded relay is used, which no phone can reach.", `Run: ${init} --public-relays`));
  const relayChecks = relays.map((url) => checkRelay(url, howToDrop(url, config, home), signer, probes, ms));
  for (const findings of relayChecks) (await findings).forEach(report);
  say("admin", await inbox);
  say("model", await model);
  await dates;
  say("clock", clock.verdict());
}

function checkConfig({ home, hide }: Examination, say: Patient["say"]): LoadedConfig | undefined {
  const remedy = `Edit ${home.configFile}, or the variable that is named.`;
  try {
    const loaded = loadConfig(home);
    hide(loaded.secrets);
    checkRunnable(loaded.config, home);
    for (const warning of loaded.warnings) say("config", warn(warning, remedy));
    say("config", ok(existsSync(home.configFile) ? `${home.configFile} is valid.` : "No file, so the defaults apply."));
    return loaded;
  } catch (error) {
    say("config", failing(remedy)(error));
    return undefined;
  }
}

/** Runs every check that the earlier ones leave possible. */
export async function examine(examination: Examination): Promise<void> {
  const { home, ms, report } = examination;
  const say: Patient["say"] = (check, verdict) => report({ check, ...verdict });
  const loaded = checkConfig(examination, say);
  if (!loaded) return say("others", skip("The other checks need a valid config."));
  const { config } = loaded;
  const unusable = (error: unknown): Verdict => failing(homeRemedy(error, home))(error);
  // First, since reading a key closes its file to others.
  say("files", await checkFiles(home, loadConfig(home, {}).secrets.length > 0).catch(unusable));
  try {
    const held = existsSync(home.folder) && isRunning(home);
    const daemon = held ? readRunInfo(home) : undefined;
    const port = failing('Stop what uses the port, or change "http" in the config.');
    if (held && !daemon) say("port", skip("The daemon is starting, or another command has the home open."));
    else say("port", await checkPort(config, daemon, ms).catch(port));
    say("sandbox", await checkSandbox(config, home, ms).catch(failing("Mend tools.shell in the config.")));

    const patient = { ...examination, loaded, daemon, say };
    const opened = await openSigner(patient).catch((error) =>
      say("signer", failing(signerRemedy(error, config, home))(error)),
    );
    if (opened) await examineAgent(patient, ...opened);
    else say("others", skip("The relays, the admin, the model and the clock need a working signer."));
  } catch (error) {
    say("state", unusable(error));
  }
}
