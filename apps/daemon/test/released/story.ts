// What the daemon and the page are told and answered while a format is recorded. Every key here is a throwaway.
import { call, chatCompletionsHandler } from "@didactyl/core/testing";
import { keySigner } from "@didactyl/signer-interface/key";
import { getPublicKey } from "nostr-tools/pure";

/** Addresses end up in signed events, so they are reserved names, which each test leads to its own servers. */
export const RELAY = "ws://relay.test";
export const LLM = {
  provider: "homelab",
  base_url: "http://model.test/v1",
  api_key: "sk-throwaway-main",
  model: "first",
  max_tokens: 900,
  temperature: 0.25,
  providers: { spare: { base_url: "http://spare.test/v1", api_key: "sk-throwaway-spare" } },
  aliases: { quick: "spare/small" },
  fallback: ["spare/large"],
};

/** The daemon is used on two days, and the page on the second. The approval is still open at `REOPENED`. */
export const FIRST_DAY = Date.parse("2026-03-02T16:00:00Z");
export const SECOND_DAY = Date.parse("2026-03-03T07:05:00Z");
export const REOPENED = Date.parse("2026-03-03T07:20:00Z");

function person(byte) {
  const secret = new Uint8Array(32).fill(byte);
  return { pubkey: getPublicKey(secret), signer: keySigner(secret) };
}
export const [admin, contact, stranger] = [1, 2, 3].map(person);

export const typed = (tool, input = {}) => `/${tool} ${JSON.stringify(input)}`;

export const BELONGINGS = [
  typed("skill_create", {
    d: "digest",
    content: "Write the morning digest.",
    description: "A secret digest",
    trigger: "cron",
    filter: "0 8 * * *",
    tools: "task_list",
    private: true,
  }),
  typed("skill_create", {
    d: "haiku",
    content: "Write a limerick.",
    trigger: "cron",
    filter: "0 9 1 1 *",
    private: false,
  }),
  typed("skill_edit", { d: "haiku", content: "Write a haiku." }),
  typed("reminder_set", { when: "2026-03-10T09:00:00Z", text: "Call the dentist" }),
  typed("memory_save", { content: "The fern is called Frédéric 🌿" }),
  typed("task_manage", { action: "add", text: "Water the fern" }),
  typed("nostr_note_save", { d: "recipe", content: "Two eggs\nand some flour" }),
];

const readNotes = call("nostr_query", { filter: { kinds: [1] } });
const thinking = (content, reasoning_content) =>
  Response.json({
    choices: [{ index: 0, finish_reason: "stop", message: { role: "assistant", content, reasoning_content } }],
    usage: { prompt_tokens: 10, completion_tokens: 5 },
  });

/** The model's moves, by the start of the message. */
const MOVES = {
  "Plan the trip": [
    call("tool_list", { group: "settings" }),
    call("task_manage", { action: "add", text: "Book the train" }),
    thinking("The trip is planned.", "Trains beat planes."),
  ],
  "Read the notes": [readNotes, call("memory_save", { content: "A stranger likes otters" }), "I read them."],
  "Save what you read": [call("local_file_write", { path: "otters.txt", content: "Otters hold hands." }), "Saved."],
  "Save that again": [
    call("show_hidden"),
    call("local_file_write", { path: "otters.txt", content: "Again." }),
    "Not saved.",
  ],
  "Thank them": [readNotes, call("nostr_post", { kind: 1, content: "Thanks, all" }), "It is posted."],
  "Open otters.txt": [call("local_file_read", { path: "otters.txt" }), call("model_set", { model: "other" })],
};

function script({ system, user, results }) {
  if (system.startsWith("Summarise")) return "Earlier, we chose Lisbon.";
  if ((system + user).includes("Write the morning digest.")) return "Your digest: all is quiet.";
  if ((system + user).includes("Report the doorbell.")) return "Someone rang.";
  const [, moves = []] = Object.entries(MOVES).find(([start]) => user.startsWith(start)) ?? [];
  return moves[results.length] ?? "Noted.";
}

/** The model at every address. `requests` are its completions as they were sent, and `refused` names a host that fails. */
export function storyModel() {
  const handle = chatCompletionsHandler(script);
  const model = {
    requests: [],
    refused: "",
    async answer(url, method, headers, body) {
      const { hostname, pathname } = new URL(url);
      if (method !== "POST" || !pathname.endsWith("/chat/completions")) return new Response(null, { status: 404 });
      model.requests.push({ hostname, authorization: headers.authorization, ...JSON.parse(body) });
      if (hostname === model.refused) return Response.json({ error: { message: "Bad key" } }, { status: 401 });
      return handle(new Request(url, { method, body }));
    },
  };
  return model;
}
