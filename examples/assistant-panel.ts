// An assistant panel in a Nostr client that has its own signer and pool. Put your relay and model in
// assistant-panel.html, and serve it with a bundler: `npx vite examples`, then open /assistant-panel.html.
import { connectModel, createAssistant, type Outcome, type Signer } from "@didactyl/agent";
import { nostrToolsTransport } from "@didactyl/nostr/nostr-tools";
import { indexedDbStorage } from "@didactyl/storage/indexeddb";
import { nostrTools } from "@didactyl/tools-nostr";
import { SimplePool } from "nostr-tools/pool";

// What the client has already: the user's extension, a pool, and a note on the screen.
declare const nostr: Signer;
const pool = new SimplePool();
const { relay = "", baseUrl = "", model = "" } = document.body.dataset;
const form = document.querySelector("form") as HTMLFormElement;
const log = document.querySelector("[role=log]") as HTMLElement;
const note = (): string => document.querySelector("article")?.textContent ?? "";

const assistant = createAssistant({
  model: connectModel({ baseUrl, model }),
  system: "You help the user of a Nostr client. Be brief.",
  tools: [nostrTools()],
  signer: nostr, // It is asked nothing until the model calls a Nostr tool.
  transport: nostrToolsTransport(pool, [relay]),
  storage: indexedDbStorage("assistant"), // With several accounts, give each its own.
});

function show(): void {
  const lines = assistant.history().flatMap(({ text, answer }) => [`> ${text}`, answer || "…"]);
  log.textContent = lines.join("\n");
}

// `approval.calls` has the same as data, for a dialog of your own.
async function settle({ approval }: Pick<Outcome, "approval">): Promise<void> {
  if (approval) await settle(await (confirm(approval.text) ? assistant.approve : assistant.deny)(approval.code));
}

await assistant.start();
assistant.on("message", show);
assistant.on("outcome", show);
show();
form.onsubmit = async (event) => {
  event.preventDefault();
  const text = String(new FormData(form).get("message"));
  form.reset();
  // Someone else wrote the note, so the model must ask before it posts or sends.
  await settle(await assistant.ask(text, { literal: true, context: note() }));
};
await settle(assistant.history().at(-1) ?? {}); // A question survives a reload.
