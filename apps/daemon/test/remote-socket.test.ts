import { once } from "node:events";
import { rmSync } from "node:fs";
import { keySigner } from "@didactyl/agent";
import { connectAgent, STORED_KEY, socketPort } from "@didactyl/agent/remote";
import { finalizeEvent, generateSecretKey, getPublicKey, type NostrEvent } from "nostr-tools/pure";
import { expect, it, onTestFinished, vi } from "vitest";
import { WebSocket } from "ws";
import { makeHome } from "./home.ts";
import { API_KEY, serveModel } from "./model.ts";
import { serveWeb } from "./web.ts";

const urlOf = ({ ready }) => `ws://127.0.0.1:${ready.port}/api/remote`;

/** The key that a link gives to the page. */
async function redeemLink(home, { ready }) {
  const post = async (path, init) =>
    (await fetch(`http://127.0.0.1:${ready.port}/api/${path}`, { method: "POST", ...init })).json();
  const { code } = await post("link", { headers: { authorization: `Bearer ${home.read("token").trim()}` } });
  return Buffer.from((await post("link/redeem", { body: code })).key, "hex");
}

/** A client as the page makes it. `frames` gets all that the daemon sends. */
function clientOf(url: () => string, key, frames = []) {
  class Recording extends WebSocket {
    constructor() {
      super(url());
      this.on("message", (data) => frames.push(String(data)));
    }
  }
  const agent = connectAgent(socketPort({ url: url(), signer: keySigner(key), WebSocket: Recording }));
  onTestFinished(agent.stop);
  return agent;
}

const loginBy = (key, challenge, relay = "didactyl:remote") => {
  const tags = Object.entries({ relay, challenge });
  return finalizeEvent({ kind: 22242, created_at: Math.floor(Date.now() / 1000), tags, content: "" }, key);
};
const request = { version: 1, type: "request", client: "c", number: 1, watchMs: 9000, whole: true, calls: [] };
const REQUEST = { id: "1", index: 0, count: 1, text: JSON.stringify(request) };

/** Answers the challenge, then asks for the state whatever the reply. Gives the frames until it is closed or served. */
async function attempt(url, answerTo) {
  const socket = new WebSocket(url).on("error", () => {});
  const frames = [];
  socket.on("message", (data) => {
    const frame = JSON.parse(data);
    if (frame.challenge) return socket.send(JSON.stringify(answerTo(frame.challenge)));
    frames.push(frame);
    if (frame.text) socket.close();
    else socket.send(JSON.stringify(REQUEST));
  });
  await once(socket, "close");
  return frames;
}

it("gives nothing to anyone but the holder of a link, until that is revoked", async () => {
  const [admin, contact] = [generateSecretKey(), generateSecretKey()];
  const home = makeHome({ admin: getPublicKey(admin), security: { wot: "chat", peers: [getPublicKey(contact)] } });
  let daemon = await home.start();
  const url = urlOf(daemon);
  const key = await redeemLink(home, daemon);

  let login: NostrEvent;
  const served = await attempt(url, (challenge) => (login = loginBy(key, challenge)));
  expect(served).toMatchObject([{ accepted: true }, { text: expect.stringContaining(daemon.ready.npub) }]);
  const refused = {
    "no login": () => REQUEST,
    "a stranger": (challenge) => loginBy(generateSecretKey(), challenge),
    "a contact": (challenge) => loginBy(contact, challenge),
    "a replayed login": () => login,
    "a login with its challenge swapped": (challenge) => ({ ...loginBy(key, challenge), sig: login.sig }),
    "a login that was meant for a relay": (challenge) => loginBy(key, challenge, url),
  };
  for (const [who, answerTo] of Object.entries(refused))
    expect(await attempt(url, answerTo), who).toEqual([{ accepted: false }]);
  for (const headers of [{ origin: "https://other.example" }, { origin: "null" }, { host: "other.example" }]) {
    const [error] = await once(new WebSocket(url, { headers }), "error");
    expect(error.message).toContain("403");
  }

  const frames = [];
  const connected = clientOf(() => urlOf(daemon), key, frames);
  await connected.start();
  rmSync(home.path("owner-key.json"));
  await daemon.stop();
  frames.length = 0;
  daemon = await home.start();
  await vi.waitFor(() => expect(connected.connection().state).toBe("refused"), 20_000);
  await expect(connected.ask("/status")).rejects.toMatchObject({ code: "refused" });
  expect(frames.map((frame) => Object.keys(JSON.parse(frame)))).toEqual([["challenge"], ["accepted"]]);
  expect(await attempt(urlOf(daemon), (challenge) => loginBy(key, challenge))).toEqual([{ accepted: false }]);
  await clientOf(() => urlOf(daemon), await redeemLink(home, daemon)).start();
}, 60_000);

it("lets no secret out through any method, and no setting of the host in", async () => {
  const model = await serveModel(({ content }) => (content.includes("Fail") ? 401 : { content }));
  const heard = [];
  const other = await serveWeb((request, response) => {
    heard.push(JSON.stringify(request.headers));
    response.writeHead(401).end();
  });
  const given = {
    spare: "sk-spare-0123456789",
    added: "sk-added-0123456789",
    header: "mcp-token-0123456789",
    bunker: `bunker://${"ab".repeat(32)}?relay=ws://127.0.0.1:${other.port}&secret=0123456789`,
  };
  const llm = { ...model.llm, providers: { spare: { base_url: model.llm.base_url, api_key: given.spare } } };
  const wiki = { url: other.url, headers: { Authorization: `Bearer ${given.header}` }, disabled: true };
  const home = makeHome({ llm, mcp: { servers: { wiki } }, signer: { bunker: given.bunker } });
  const agentKey = "11".repeat(32);
  const daemon = await home.start({ DIDACTYL_NSEC: agentKey });
  const config = home.read("config.json");
  const key = await redeemLink(home, daemon);
  const secrets = [API_KEY, given.spare, given.header, given.bunker, agentKey, home.read("token").trim()];
  secrets.push(key.toString("hex"), JSON.parse(home.read("owner-key.json")).nsec);
  const all = secrets.join(" ");
  const frames = [];
  const agent = clientOf(() => urlOf(daemon), key, frames);
  await agent.start();
  expect(agent.settings().llm).toMatchObject({ api_key: STORED_KEY, providers: { spare: { api_key: STORED_KEY } } });

  // Each method is given the secrets to say back, or is led to where they are kept.
  expect((await agent.ask(all)).text).toContain("I did not read it");
  expect((await agent.ask(all.replace(given.bunker, ""))).text).toContain("[secret]");
  expect((await agent.ask("Fail")).status).toBe("failed");
  const skill = { d: "hook", content: all.replace(/nsec\w+/, ""), description: API_KEY, trigger: "webhook" };
  expect((await agent.call("skill_create", skill)).error).toBeUndefined();
  expect(agent.skills()[0].content).toContain("[secret]");
  await agent.fire("hook", all);
  await vi.waitFor(() => expect(agent.firings()).toMatchObject([{ status: "answered" }]), 20_000);
  expect((await agent.preview(all, { d: "hook" })).system).toContain("[secret]");
  for (const line of ["/model", "/model share", "/status", `/${API_KEY}`]) await agent.command(line);
  await agent.call("model_get");
  await agent.call("local_file_read", { path: home.path("config.json") });
  await agent.call("config_recall", { d: "llm_config" });
  await agent.call("config_recall", { d: "user-settings" });
  await agent.takeOver();
  expect(await agent.listModels()).toContain("scripted");
  await agent.tryModel().catch(() => {});
  await expect(agent.invoke(API_KEY)).rejects.toMatchObject({ code: "no_method" });
  for (const method of ["settings", "stop", "constructor", "onlyReads"])
    await expect(agent.invoke(method)).rejects.toMatchObject({ code: "no_method" });

  // No stored key follows a new address.
  const moved = { base_url: other.url, api_key: STORED_KEY };
  await expect(agent.listModels(moved)).rejects.toThrow();
  await agent.tryModel(moved).catch(() => {});
  await agent.tryModel({ model: "spare/scripted", providers: { spare: moved } }).catch(() => {});
  expect(heard.length).toBeGreaterThanOrEqual(3);
  await agent.configure({ llm: { api_key: given.added } });
  await agent.ask(given.added);

  const host = { tools: { shell: { enabled: true } }, mcp: { offer: ["nostr_post"] }, http: { host: "0.0.0.0" } };
  await agent.configure({ ...host, timezone: "Asia/Tokyo" });
  expect(Object.keys(agent.settings()).sort()).toEqual(["llm", "timezone"]);
  expect(await agent.call("local_file_write", { path: home.path("config.json"), content: "{}" })).toMatchObject({
    success: false,
  });
  expect(home.read("config.json")).toBe(config);
  await daemon.stop();
  const restarted = await home.start({ DIDACTYL_NSEC: agentKey });
  const later = clientOf(() => urlOf(restarted), key, frames);
  await later.start();
  expect(later.status().timezone).toBe("Asia/Tokyo");
  expect(later.tools().map(({ name }) => name)).not.toContain("local_shell_exec");

  // A long update comes in parts, which may cut a secret in two.
  const sent = frames.map((frame) => JSON.parse(frame).text).join("") + heard.join();
  expect([...secrets, given.added].filter((secret) => sent.includes(secret))).toEqual([]);
}, 90_000);
