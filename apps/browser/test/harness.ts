// Drives the built page in Chromium, against servers on loopback.
import { decode, nsecEncode } from "nostr-tools/nip19";
import { encrypt } from "nostr-tools/nip49";
import { generateSecretKey, getPublicKey } from "nostr-tools/pure";
import { chromium } from "playwright-core";
import { expect, onTestFinished } from "vitest";
import { serveModel as serveAnyModel } from "../../daemon/test/model.ts";
import { findChromium } from "./chromium.ts";
import { servePage, serveRelay } from "./servers.ts";

export { API_KEY, calling } from "../../daemon/test/model.ts";
export { servePage, serveRelay };

export const PASSWORD = "correct horse battery";
const FEATURES_OFF = [
  // Every new profile would load these pages of the address bar, and start a renderer that it never uses.
  "WebUIOmniboxPopup",
  "WebUIOmniboxAimPopup",
  "WebUIOmniboxFullPopup",
  "SpareRendererForSitePerProcess",
  // Playwright's own choice, which a second --disable-features replaces.
  "AimEnabled",
  "AvoidCorsURLLoaderRestartOnRedirect",
  "AvoidUnnecessaryBeforeUnloadCheckSync",
  "DestroyProfileOnBrowserClose",
  "HttpsFirstBalancedModeAutoEnable",
  "HttpsUpgrades",
  "LensOverlay",
  "MediaRouter",
  "NetworkTimeServiceQuerying",
  "OptimizationHints",
  "PaintHolding",
  "PreconnectToSearch",
  "SuppressFullscreenFromUnfocusedView",
  "TcpPortRandomizationWin",
  "ThirdPartyStoragePartitioning",
];
const FLAGS = [
  `--disable-features=${FEATURES_OFF}`,
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  // Unlike a route, this also holds for sockets, workers and the service worker.
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
];

/** Shared by the files of one worker, and ends with it. */
let launched = null;

/** A scripted model that a page may call. See the daemon's `serveModel` for `reply`. */
export const serveModel = (reply) => serveAnyModel(reply, { cors: true });

export function newKey() {
  const secret = generateSecretKey();
  return { secret, nsec: nsecEncode(secret), pubkey: getPublicKey(secret) };
}

/**
 * A fresh browser profile for one test, which fails on a console error, an uncaught error, a CSP violation or an
 * attempt to leave loopback, unless it matches a pattern passed to `allow`. `options` go to Playwright's context.
 * The service worker, which downloads the whole app, runs only if they allow it.
 */
export async function openProfile(options = {}) {
  launched ??= chromium.launch({ executablePath: findChromium(), args: FLAGS });
  const context = await (await launched).newContext({ serviceWorkers: "block", ...options });
  context.setDefaultTimeout(40_000);
  const problems = [];
  const allowed = [];
  function checkAddress(url) {
    const { protocol, hostname } = new URL(url);
    if (/^(http|ws)/.test(protocol) && !["127.0.0.1", "localhost"].includes(hostname))
      problems.push(`Left loopback: ${url}`);
  }
  context.on("request", (request) => checkAddress(request.url()));
  context.on("page", (page) => page.on("websocket", (socket) => checkAddress(socket.url())));
  context.on("weberror", (error) => problems.push(`Uncaught: ${error.error().stack}`));
  context.on("console", (line) => line.type() === "error" && problems.push(`${line.text()} ${line.location().url}`));
  await context.addInitScript(() =>
    addEventListener("securitypolicyviolation", (event) =>
      console.error(`CSP violation: ${event.violatedDirective} ${event.blockedURI} ${event.sourceFile}`),
    ),
  );
  onTestFinished(async () => {
    const unexpected = problems.filter((problem) => !allowed.some((pattern) => pattern.test(problem)));
    await context.close();
    expect(unexpected).toEqual([]);
  });
  return {
    context,
    allow: (...patterns) => allowed.push(...patterns),
    async openTab(url) {
      const page = await context.newPage();
      await page.goto(url);
      return page;
    },
  };
}

/** The page on a static host with a relay and a model, open in a fresh profile. `openTab()` opens it again. */
export async function openPage({ reply = () => ({ content: "Hello." }), files, ...options } = {}) {
  const [site, relay, model] = await Promise.all([servePage(files), serveRelay(), serveModel(reply)]);
  const profile = await openProfile(options);
  const openTab = (url = site.url) => profile.openTab(url);
  return { ...profile, site, relay, model, openTab, page: await openTab() };
}

export const press = (page, name) => page.getByRole("button", { name }).click();

/** Opens the form of one way to sign in, and names the relays. */
export async function chooseMethod(page, method, { relays, mode = "agent" }) {
  if (mode === "admin") await page.getByRole("radio", { name: /Talk to my agents/ }).check();
  await press(page, method);
  await page.getByLabel("Relays", { exact: true }).fill(relays.map((relay) => relay.url ?? relay).join("\n"));
}

export const signedIn = (page) => page.locator(".gate").waitFor({ state: "detached" });

/** Goes on from "No agent was found here". */
export const startAnew = (page) => press(page, "Start a new agent here");

/** Signs in with `typed`, or else with `nsec` as an ncryptsec whose scrypt is cheap. `relays` are URLs or relays. */
export async function signIn(page, { nsec, typed = encrypt(decode(nsec).data, PASSWORD, 1), ...where }) {
  await chooseMethod(page, /Secret key/, where);
  await page.getByLabel("Secret key or seed phrase").fill(typed);
  await page.getByLabel("Password").fill(PASSWORD);
  await press(page, "Sign in");
  await page.waitForFunction(
    () => !document.querySelector(".gate") || /No agent was found/.test(document.body.textContent),
  );
  if (await page.getByText("No agent was found").count()) await startAnew(page);
  await signedIn(page);
}

/** Gives the password, as a key login needs after a reload and in each new tab. */
export async function unlock(page, password = PASSWORD) {
  await page.getByLabel("Password").fill(password);
  await press(page, "Unlock");
  if (password === PASSWORD) await signedIn(page);
}
