import { existsSync } from "node:fs";
import type { Agent } from "@didactyl/agent";
import { apiKeysIn } from "@didactyl/agent/settings";
import { relayUrls } from "@didactyl/nostr";
import { type LoadedConfig, loadConfig } from "../config/load.ts";
import { curve } from "../curve.ts";
import { checkRunnable } from "../daemon.ts";
import type { Home } from "../home/home.ts";
import { isRunning, type RunInfo, readRunInfo } from "../home/running.ts";
import { type HomeStorage, openHomeStorage } from "../home/storage.ts";
import { serveHttp } from "../http/server.ts";
import { embeddedRelay } from "../relay/embedded-relay.ts";
import { type Identity, openIdentity, requireAgent, stderrLog } from "../signer.ts";
import { observe, withTimeout } from "../status/observer.ts";
import { commandLine } from "../terminal/text.ts";
import { nodeTransport } from "../transport.ts";
import { checkInbox } from "./admin.ts";
import { checkAdminSigner } from "./admin-signer.ts";
import { clockCheck } from "./clock.ts";
import { type Finding, fail, failing, ok, skip, type Verdict, warn } from "./finding.ts";
import { checkFiles, checkPort, checkSandbox } from "./machine.ts";
import { checkModel } from "./model.ts";
import { makeProbes, type Probes } from "./probes.ts";
import { checkRelay } from "./relay.ts";
import { homeRemedy, howToDrop, signerRemedy } from "./remedies.ts";
import { checkWallet } from "./wallet.ts";

/** A local server may have to load its model first, and a person may have to approve a bunker's request. */
const SLOW_STEP_FACTOR = 6;

export interface CheckOptions {
  home: Home;
  /** The time limit of one step. */
  ms: number;
  report(finding: Finding): void;
  /** Receives each secret as soon as it is known, so that it can be struck out of later findings. */
  hide(secrets: string[]): void;
  onEnd(cleanup: () => void): void;
}

/** What the checks share once the config has loaded. */
export interface CheckContext extends CheckOptions {
  /** The time limit of a step that may be slow. */
  slowMs: number;
  loaded: LoadedConfig;
  daemon: RunInfo | undefined;
  say(check: string, verdict: Verdict): void;
}

async function openSigner(context: CheckContext): Promise<[Identity, Probes]> {
  const { home, ms, slowMs, loaded, daemon, hide, onEnd, say } = context;
  const { bunker } = loaded.config.signer;
  requireAgent(home, loaded.config, "the user that you run as.");
  const key = await withTimeout(slowMs, "The bunker did not answer.", openIdentity(bunker, home, stderrLog));
  onEnd(key.close);
  hide(key.spellings);
  const where = key.signer.local ? "The key" : "The bunker";
  const probes = await withTimeout(ms * 3, `${where} did not answer.`, makeProbes(key.signer, key.pubkey));
  say("signer", ok(`${where} signs, encrypts and decrypts as ${key.npub}.`));
  if (daemon && daemon.npub !== key.npub)
    say("signer", fail(`The running daemon is another agent, ${daemon.npub}.`, "Restart it, or unset DIDACTYL_NSEC."));
  return [key, probes];
}

/** Serves a stopped agent's embedded relay for the checks. It takes a free port, so the daemon can still start. */
async function serveRelay({ events }: HomeStorage, pubkey: string, { onEnd }: CheckContext): Promise<string> {
  const { upgrade, close } = embeddedRelay({ events, owners: () => [pubkey], curve });
  const server = await serveHttp({ host: "127.0.0.1", port: 0, token: "", routes: [], upgrade, onError() {} });
  onEnd(server.close);
  onEnd(close);
  return `ws://${server.authority}`;
}

async function checkAgent(context: CheckContext, { signer, pubkey, npub }: Identity, probes: Probes): Promise<void> {
  const { home, ms, loaded, daemon, say, report, hide, onEnd } = context;
  const { config } = loaded;
  const init = commandLine("init", home);
  const storage = openHomeStorage(home, npub);
  onEnd(storage.close);
  const embeddedOnly = config.relays.length === 0;
  const configured = embeddedOnly ? (daemon?.relays ?? [await serveRelay(storage, pubkey, context)]) : config.relays;
  const readState = (agent: Agent) => ({ ...agent.status(), settings: agent.settings() });
  const { settings, admin, ...state } = await withTimeout(
    Math.max(ms * 3, 15_000),
    "The agent's settings could not be read in time.",
    observe({ loaded, signer, storage, transport: nodeTransport(configured) }, readState),
  );
  hide(apiKeysIn(settings));
  const adminSigner =
    settings.admin?.bunker &&
    observe({ loaded, signer, storage, transport: nodeTransport(configured) }, (agent) =>
      checkAdminSigner(agent, ms),
    ).catch(failing("Run the doctor again."));

  const relays = state.relays.map(({ url }) => url);
  const searched = relayUrls([...relays, ...(embeddedOnly ? [] : config.lookup_relays)]);
  const clock = clockCheck();
  const mendModel = `Mend "llm" in the config, or set the model anew with: ${init}`;
  const model = checkModel(context, settings, clock.fetch).catch(failing(mendModel));
  const wallet = checkWallet(settings, ms);
  const dates = Promise.all(embeddedOnly ? [] : relays.map((url) => clock.askRelay(url, ms)));
  const inbox = admin
    ? checkInbox(admin, searched, signer, ms)
    : warn("No admin is set, so only this machine can talk to the agent.", `Run: ${init} --admin NPUB`);
  if (embeddedOnly)
    say("relays", warn("Only the embedded relay is used, which no phone can reach.", `Run: ${init} --public-relays`));
  const relayChecks = relays.map((url) => checkRelay(url, howToDrop(url, config, home), probes, ms));
  for (const findings of relayChecks) (await findings).forEach(report);
  say("admin", await inbox);
  if (adminSigner) say("admin", await adminSigner);
  say("model", await model);
  (await wallet).forEach(report);
  await dates;
  say("clock", clock.verdict());
}

function checkConfig({ home, hide }: CheckOptions, say: CheckContext["say"]): LoadedConfig | undefined {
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

/** Runs the doctor's checks in order, skipping those that depend on one that failed. */
export async function runChecks(options: CheckOptions): Promise<void> {
  const { home, ms, report } = options;
  const say: CheckContext["say"] = (check, verdict) => report({ check, ...verdict });
  const loaded = checkConfig(options, say);
  if (!loaded) return say("others", skip("The other checks need a valid config."));
  const { config } = loaded;
  const unusable = (error: unknown): Verdict => failing(homeRemedy(error, home))(error);
  // This comes first, because loading a key repairs its file's permissions and would hide the fault.
  say("files", await checkFiles(home, loadConfig(home, {}).secrets.length > 0).catch(unusable));
  try {
    const held = existsSync(home.folder) && isRunning(home);
    const daemon = held ? readRunInfo(home) : undefined;
    const port = failing('Stop what uses the port, or change "http" in the config.');
    if (held && !daemon) say("port", skip("The daemon is starting, or another command has the home open."));
    else say("port", await checkPort(config, daemon, ms).catch(port));
    say("sandbox", await checkSandbox(config, home, ms).catch(failing("Mend tools.shell in the config.")));

    const context = { ...options, slowMs: ms * SLOW_STEP_FACTOR, loaded, daemon, say };
    const opened = await openSigner(context).catch((error) =>
      say("signer", failing(signerRemedy(error, config, home))(error)),
    );
    if (opened) await checkAgent(context, ...opened);
    else say("others", skip("The relays, the admin, the model and the clock need a working signer."));
  } catch (error) {
    say("state", unusable(error));
  }
}
