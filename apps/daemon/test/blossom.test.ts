import { mkdirSync, readdirSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { testPerson } from "@didactyl/nostr/testing";
import { decode } from "nostr-tools/nip19";
import { expect, it, vi } from "vitest";
import {
  fileMessage,
  isFileMessage,
  opened,
  PNG,
  PNG_URL,
  sealed,
} from "../../../packages/tools-blossom/test/files.ts";
import { serveBlossom, sha256 } from "../../../packages/tools-blossom/test/server.ts";
import { serveRelay } from "../../browser/test/servers.ts";
import { makeHome } from "./home.ts";
import { calling, serveModel } from "./model.ts";

it("shows the model the admin's encrypted image, sends it back encrypted, and keeps to its limits", async () => {
  const [relay, server, unlisted] = await Promise.all([serveRelay(), serveBlossom({ auth: "padded" }), serveBlossom()]);
  const admin = testPerson(relay);
  const { llm, requests } = await serveModel(({ role, content }) => {
    const [file] = /attachments\/\w+\.png/.exec(JSON.stringify(content)) ?? [];
    return role === "user" && file ? calling("blossom_upload", { file, to: "admin" }) : { content: "Done." };
  });
  const home = makeHome({
    llm,
    relays: [relay.url],
    admin: { pubkey: admin.pubkey },
    blossom: { servers: [server.url] },
    tools: { max_blob_bytes: 1000 },
  });
  const { ready } = await home.start();
  const nameOf = (text) => `${sha256(text).slice(0, 16)}.txt`;
  const saved = (name = "") => home.path(`workspace/attachments/${name}`);
  mkdirSync(saved());
  for (const [name, text] of [
    [nameOf("old"), "old"],
    ["mine.txt", "mine"],
  ]) {
    writeFileSync(saved(name), text);
    utimesSync(saved(name), 1, 1);
  }
  symlinkSync("mine.txt", saved(nameOf("mine")));

  relay.put(await fileMessage(admin, decode(ready.npub).data, sealed(server, PNG, { nonceBytes: 16 })));
  await vi.waitFor(() => expect(admin.inbox.map(({ text }) => text)).toContain("Done."), 20_000);
  expect(requests[0].messages.at(-1).content).toContainEqual({ type: "image_url", image_url: { url: PNG_URL } });
  expect(admin.inbox.filter(isFileMessage).map((message) => opened(server, message))).toEqual([PNG]);
  expect(readdirSync(saved()).filter((name) => name.endsWith(".txt"))).toEqual([nameOf("mine"), "mine.txt"]);

  const typed = async (tool, input) => {
    const { stdout, stderr } = await home.run(["ask", `/${tool} ${JSON.stringify(input)}`]);
    return stdout + stderr;
  };
  writeFileSync(home.path("workspace/large"), Buffer.alloc(1001));
  expect(await typed("blossom_upload", { file: "large" })).toContain("limit of 1,000 bytes");
  expect(await typed("blossom_upload", { file: "../config.json" })).toContain("outside the working");
  expect(await typed("blossom_upload", { text: "Emu", server: unlisted.url })).toContain("allow_private");
  expect(unlisted.requests).toEqual([]);
}, 90_000);
