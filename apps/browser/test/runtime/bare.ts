import { fileURLToPath } from "node:url";
import { testPerson } from "@didactyl/nostr/testing";
import { build } from "vite";
import { expect } from "vitest";
import config from "../../vite.config.ts";
import { newKey, openProfile, serveModel, servePage, serveRelay } from "../harness.ts";
import { eventually } from "./eventually.ts";

const input = fileURLToPath(new URL("bare-page.ts", import.meta.url));
const { output } = await build({
  ...config,
  configFile: false,
  logLevel: "error",
  plugins: [],
  publicDir: false,
  build: { ...config.build, write: false, minify: false, rolldownOptions: { input } },
});
const files = {
  ...Object.fromEntries(output.map(({ fileName, code, source }) => [fileName, code ?? source])),
  "index.html": `<!doctype html><link rel="icon" href="icon.svg"><script type="module" src="${output[0].fileName}"></script>`,
};

export { eventually };
export const texts = (person) => person.inbox.map(({ text }) => text);

/** A tab's agent. Each method crosses into the page. */
function driver(page) {
  const methods = ["ask", "call", "configure", "status", "settings", "history", "skills", "firings", "takeOver"];
  const invoke =
    (method) =>
    (...given) =>
      page.evaluate(([name, input]) => session.agent[name](...input), [method, given]);
  return {
    ...Object.fromEntries(methods.map((method) => [method, invoke(method)])),
    page,
    runsHere: () => page.evaluate(() => session.runsHere()),
    heard: (name) => page.evaluate((wanted) => heard.filter((event) => event.name === wanted), name),
    hasRole: (role) => eventually(async () => expect((await invoke("status")()).role).toBe(role)),
  };
}

/** A key, its admin, a relay and a model. `open` starts a tab, and `ready` one whose agent is set up. */
export async function bareWorld(reply = ({ content }) => ({ content: `Re: ${content.split("\n").at(-1)}` })) {
  const [site, relay, model, profile] = await Promise.all([
    servePage(files),
    serveRelay(),
    serveModel(reply),
    openProfile(),
  ]);
  const key = newKey();
  const admin = testPerson(relay);
  const setUp = { admin: { pubkey: admin.pubkey }, llm: model.llm };
  async function open({ url = site.url, ...login } = {}) {
    const page = await profile.openTab(url);
    await page.evaluate((given) => start(given), { nsec: key.nsec, pubkey: key.pubkey, relays: [relay.url], ...login });
    return driver(page);
  }
  async function ready(login) {
    const tab = await open(login);
    await tab.configure(setUp);
    await tab.hasRole("active");
    return tab;
  }
  return { ...profile, site, relay, model, key, admin, setUp, open, ready };
}
