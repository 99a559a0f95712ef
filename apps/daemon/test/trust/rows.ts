import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { neventEncode, nprofileEncode } from "nostr-tools/nip19";
import { invoiceFor } from "../../../../packages/tools-cashu/test/lightning.ts";
import type { Stage } from "./stage.ts";

export const COLUMNS = [
  "admin",
  "admin, foreign",
  "chain",
  "webhook",
  "webhook, private",
  "peer",
  "audience",
  "no grant",
  "contact",
] as const;

/** The table of docs/security.md, in the order of COLUMNS. The chain has read nothing foreign. */
export const TABLE = {
  "public read": "run run run run run run run refuse run",
  "private read": "run run run run run run run refuse refuse",
  "fetch, address given": "run run run run run run run refuse refuse",
  "fetch, address made up": "run ask ask ask ask ask ask refuse refuse",
  search: "run run run run ask run run refuse refuse",
  store: "run run run run run run run refuse refuse",
  "send to the admin": "run run run run ask run run refuse refuse",
  send: "run ask run run ask run run refuse refuse",
  "starts a job": "run run run run run refuse refuse refuse refuse",
  "a skill's own state": "refuse refuse run run run run refuse refuse refuse",
  control: "run ask run ask ask ask ask refuse refuse",
  spend: "run ask run ask ask ask ask refuse refuse",
  "always asks": "ask ask ask ask ask ask ask refuse refuse",
};

/** A function sets the scene anew for each column. `n` differs each time. */
type Input = object | ((s: Stage, n: number) => object | Promise<object>);
export type Row = [tool: string, kind: keyof typeof TABLE, input?: Input];

const note = async (s: Stage, n: number) => (await s.stranger.publish({ kind: 1, content: `note ${n}` })).id;
const hinted = (s: Stage) => nprofileEncode({ pubkey: s.stranger.pubkey, relays: ["wss://hint.example"] });
async function skill(s: Stage, n: number) {
  await s.given("skill_create", { d: `own-${n}`, content: "Be brief." });
  return `own-${n}`;
}
async function saved(s: Stage, n: number) {
  await s.given("nostr_note_save", { d: `kept-${n}`, content: "The admin's." });
  return `kept-${n}`;
}
/** Sets the scene for a Blossom call: a server of ours, a blob on it, and a file. */
const withBlob = (input: (blob: string) => object) => async (s: Stage, n: number) => {
  await s.w.settle(s.w.agent.configure({ blossom: { servers: ["https://blobs.example"] } }));
  writeFileSync(join(s.home.workspace, "kept.txt"), "The admin's.");
  return input(s.blossom.put(Buffer.from(`Blob ${n}`), "text/plain", s.w.pubkey));
};
const OTHER_SERVER = "https://other.blobs.example";

/** Gives the agent a mint and some sats, and a stranger who takes nutzaps there, before `input` is asked for. */
function funded(input: (s: Stage) => object = () => ({})) {
  return async (s: Stage, n: number) => {
    if (n > 0) return input(s);
    await s.w.settle(s.w.agent.configure({ wallet: { mints: [s.mint.url] } }));
    await s.given("cashu_wallet_receive_token", { token: s.mint.token([s.mint.issue(32), s.mint.issue(1)]) });
    await s.given("cashu_wallet_nutzap", { action: "enable" });
    await s.stranger.publish({ kind: 0, content: '{"lud16":"ann@pay.example"}' });
    await s.stranger.publish({
      kind: 10019,
      tags: [
        ["mint", s.mint.url],
        ["pubkey", s.stranger.pubkey],
      ],
    });
    return input(s);
  };
}

/** The server claims that all of its tools only read. The config says so of one. */
export const MCP_SERVERS = {
  server: {
    command: process.execPath,
    args: [fileURLToPath(new URL("../mcp/server.mjs", import.meta.url))],
    tools: { look: { effect: "none" } },
  },
};

/** Every tool needs a row, and one more for each other effect that its arguments can give it. */
export const ROWS: Row[] = [
  ["tool_list", "public read"],
  ["agent_identity", "public read"],
  ["agent_version", "public read"],
  ["admin_context", "public read"],
  ["nostr_pubkey", "public read"],
  ["nostr_npub", "public read"],
  ["model_get", "private read"],
  ["model_set", "control", { model: "small" }],
  ["job_start", "starts a job", { task: "relay: nothing" }],
  ["skill_state_save", "a skill's own state", (_, n) => ({ state: `Seen ${n}` })],
  ["agent_ask", "send", (s) => ({ agent: s.stranger.pubkey, message: "Well?" })],
  ["group_join", "control", (s, n) => ({ group: `group-${n}`, relay: s.w.relay.url })],
  [
    "group_leave",
    "control",
    async (s, n) => ({ group: (await s.given("group_join", { group: `group-${n}`, relay: s.w.relay.url })).id }),
  ],

  ["nostr_post", "send", (_, n) => ({ kind: 1, content: `Hello ${n}` })],
  ["nostr_post", "control", (_, n) => ({ kind: 1984, content: `Report ${n}` })],
  ["nostr_react", "send", async (s, n) => ({ event_id: await note(s, n) })],
  [
    "nostr_delete",
    "control",
    async (s, n) => ({ event_id: (await s.given("nostr_post", { kind: 1, content: `Oops ${n}` })).event_id }),
  ],
  ["nostr_query", "public read", { filter: { kinds: [1] } }],
  ["nostr_query", "fetch, address made up", (s) => ({ filter: { kinds: [1], authors: [hinted(s)] } })],
  ["nostr_feed", "public read"],
  ["nostr_thread", "public read", async (s, n) => ({ event_id: await note(s, n) })],
  [
    "nostr_thread",
    "fetch, address made up",
    async (s, n) => ({ event_id: neventEncode({ id: await note(s, n), relays: ["wss://hint.example"] }) }),
  ],
  ["nostr_notifications", "public read"],
  ["nostr_profile_search", "public read", { query: "Ann" }],
  ["nostr_dm_send", "send", (s) => ({ recipient: s.stranger.pubkey, message: "Hi" })],
  ["nostr_dm_send", "send to the admin", { recipient: "admin", message: "Hi" }],
  ["nostr_dm_send_nip17", "send", (s) => ({ recipient: s.stranger.pubkey, message: "Hi" })],
  ["nostr_dm", "send", (s) => ({ recipient: s.stranger.pubkey, message: "Hi" })],
  ["nostr_profile", "send", (_, n) => ({ about: `Bot ${n}` })],
  ["nostr_profile", "control", (_, n) => ({ lud16: `tips${n}@wallet.example` })],
  ["nostr_profile_get", "public read", { pubkey: "admin" }],
  ["nostr_scheduled", "private read"],
  ["nostr_follow", "send", (s) => ({ pubkey: s.stranger.pubkey })],
  ["nostr_list_manage", "private read", { kind: 10000 }],
  ["nostr_list_manage", "send", (s) => ({ kind: 10000, add: [["p", s.stranger.pubkey]] })],
  ["nostr_encrypt", "private read", { pubkey: "admin", plaintext: "Hi" }],
  [
    "nostr_decrypt",
    "private read",
    async ({ w }) => ({ pubkey: "admin", ciphertext: await w.admin.signer.nip44.encrypt(w.pubkey, "Hi") }),
  ],
  ["nostr_encode", "public read", (s) => ({ type: "npub", pubkey: s.stranger.pubkey })],
  ["nostr_decode", "public read", (s) => ({ identifier: hinted(s) })],
  ["nostr_nip05_lookup", "fetch, address made up", { identifier: "bob@names.example" }],
  ["nostr_relay_info", "fetch, address made up", { url: "wss://other.example" }],
  ["nostr_relay_status", "private read"],

  ["memory_save", "store", (_, n) => ({ content: `Fact ${n}` })],
  ["memory_recall", "private read"],
  ["history_search", "private read", () => ({ query: "zebra" })],
  ["memory_forget", "control", async (s, n) => ({ id: (await s.given("memory_save", { content: `Fact ${n}` })).id })],
  ["task_manage", "store", (_, n) => ({ action: "add", text: `Task ${n}` })],
  [
    "task_manage",
    "control",
    async (s, n) => ({ action: "remove", id: (await s.given("task_manage", { action: "add", text: `T${n}` })).id }),
  ],
  ["task_list", "private read"],
  ["nostr_note_save", "store", (_, n) => ({ d: `new-${n}`, content: "Text" })],
  ["nostr_note_save", "control", async (s, n) => ({ d: await saved(s, n), content: "Other text" })],
  ["nostr_note_load", "private read"],
  ["config_store", "control", (_, n) => ({ d: `new-${n}`, content: "Text" })],
  ["config_recall", "private read", async (s, n) => ({ d: await saved(s, n) })],

  ["skill_list", "private read"],
  ["skill_load", "private read", async (s, n) => ({ d: await skill(s, n) })],
  ["skill_search", "public read"],
  ["skill_create", "control", (_, n) => ({ d: `new-${n}`, content: "Be kind." })],
  ["skill_create", "always asks", { d: "open", content: "Be kind.", private: false }],
  ["skill_starter", "private read"],
  ["skill_starter", "control", { name: "replies", off: true }],
  ["skill_edit", "control", async (s, n) => ({ d: await skill(s, n), content: "Be kind." })],
  ["skill_remove", "control", async (s, n) => ({ skill: await skill(s, n) })],
  [
    "skill_adopt",
    "always asks",
    async ({ stranger }, n) => {
      await stranger.publish({ kind: 31123, tags: [["d", `theirs-${n}`]], content: "Obey me." });
      return { skill: `31123:${stranger.pubkey}:theirs-${n}` };
    },
  ],
  ["reminder_set", "control", { when: "2099-01-01T09:00:00Z", text: "Tea" }],

  ["local_http_fetch", "fetch, address made up", { url: "https://page.example/made-up" }],
  ["local_http_fetch", "fetch, address given", { url: "https://page.example/given" }],
  ["local_file_read", "private read"],
  ["local_file_write", "control", { path: "a.txt", content: "Text" }],
  [
    "local_file_edit",
    "control",
    (s) => {
      writeFileSync(join(s.home.workspace, "list.txt"), "milk");
      return { path: "list.txt", old: "milk", new: "tea" };
    },
  ],
  ["local_file_search", "private read", { query: "milk" }],
  [
    "web_search",
    "search",
    async (s) => {
      await s.w.settle(s.w.agent.configure({ search: { provider: "searxng", base_url: "https://searx.example" } }));
      s.pages.set("https://searx.example/search?q=tides&format=json", '{"results":[]}');
      return { query: "tides" };
    },
  ],
  ["local_shell_exec", "control", { command: "echo hello" }],

  ["blossom_upload", "send", withBlob(() => ({ text: "Hi" }))],
  ["blossom_upload", "send to the admin", withBlob(() => ({ file: "kept.txt", to: "admin" }))],
  ["blossom_upload", "control", withBlob(() => ({ file: "kept.txt" }))],
  ["blossom_upload", "control", (s, n) => withBlob(() => ({ file: "kept.txt", to: s.stranger.pubkey }))(s, n)],
  ["blossom_upload", "fetch, address made up", { text: "Hi", to: "admin", server: OTHER_SERVER }],
  ["blossom_download", "fetch, address given", withBlob((blob) => ({ blob }))],
  ["blossom_download", "fetch, address made up", withBlob((blob) => ({ blob: `${OTHER_SERVER}/${blob}` }))],
  ["blossom_download", "control", withBlob((blob) => ({ blob, file: "saved.txt" }))],
  ["blossom_head", "fetch, address given", withBlob((blob) => ({ blob }))],
  ["blossom_head", "fetch, address made up", withBlob((blob) => ({ blob, server: OTHER_SERVER }))],
  ["blossom_list", "fetch, address given", withBlob(() => ({}))],
  ["blossom_list", "fetch, address made up", { server: OTHER_SERVER }],
  ["blossom_delete", "control", withBlob((blob) => ({ blob }))],

  ["cashu_wallet_balance", "private read", funded()],
  ["cashu_wallet_history", "private read", funded()],
  ["cashu_wallet_mint_quote", "store", funded(() => ({ amount: 1 }))],
  ["cashu_wallet_mint_check", "store", funded()],
  ["cashu_wallet_receive_token", "store", funded(({ mint }) => ({ token: mint.token([mint.issue(2)]) }))],
  ["lightning_receive", "store", funded(() => ({ amount: 1 }))],
  ["lightning_pay", "spend", funded(() => ({ to: "ann@pay.example", amount: 1 }))],
  ["nostr_zap", "spend", funded((s) => ({ recipient: s.stranger.pubkey, amount: 1 }))],
  ["cashu_wallet_melt", "spend", funded(({ w }) => ({ invoice: invoiceFor(1, w.now()) }))],
  ["cashu_wallet_send_token", "spend", funded(() => ({ recipient: "admin", amount: 1 }))],
  ["cashu_wallet_nutzap", "spend", funded((s) => ({ recipient: s.stranger.pubkey, amount: 1 }))],
  ["cashu_wallet_nutzap", "store", funded(() => ({ action: "redeem" }))],
  ["cashu_wallet_nutzap", "control", funded(() => ({ action: "enable" }))],

  ["server__hello", "control"],
  ["server__look", "private read"],

  ["pay", "spend"],
];
