import { fakeClock } from "@didactyl/nostr/testing";
import fc from "fast-check";
import { nsecEncode } from "nostr-tools/nip19";
import { generateSecretKey } from "nostr-tools/pure";
import { expect, test } from "vitest";
import { isFileMessage, opened, PNG } from "./files.ts";
import { listen, SERVER_WORDS, serveBlossom, sha256 } from "./server.ts";
import { eventually, world } from "./world.ts";

const failure = (pattern) => ({ success: false, error: expect.stringMatching(pattern) });
const hash = sha256("Ostrich");

test("a blob goes to every server, whichever base64 it reads, and is found, listed, read and deleted", async () => {
  const servers = [await serveBlossom({ closed: true }), await serveBlossom({ auth: "padded", closed: true })];
  const [first, second] = servers.map(({ url }) => `${url}/${hash}.txt`);
  const { call } = await world(servers);
  expect(await call("upload", { text: "Ostrich" })).toMatchObject({ url: first, copies: [second], labels: [] });
  expect((await call("head", { blob: hash })).copies).toMatchObject([{ size: 7 }, { type: "text/plain" }]);
  expect((await call("list")).lists).toMatchObject([{ blobs: [{ url: first }] }, { blobs: [{ url: second }] }]);
  expect(await call("download", { blob: first })).toMatchObject({ text: "Ostrich", labels: ["foreign"] });
  expect((await call("delete", { blob: first })).deleted_from).toEqual(servers.map(({ url }) => url));
  expect(await call("head", { blob: first })).toMatchObject({ success: true, exists: false });
  expect(await call("delete", { blob: hash })).toMatchObject({ success: true, deleted_from: [] });

  expect(servers[0].tokens.length).toBeGreaterThan(4);
  for (const { tags } of servers[0].tokens) {
    const { t, x, server, expiration } = Object.fromEntries(tags);
    expect([x, server]).toEqual([t === "list" ? undefined : hash, "127.0.0.1"]);
    expect(expiration - Date.now() / 1000).toBeLessThanOrEqual(300);
  }
});

test("without configured servers the kind 10063 list is used, and without either the error says what to set", async () => {
  const server = await serveBlossom();
  await (await world([], { listed: [{ url: "no address" }, server] })).call("upload", { text: "Ostrich" });
  expect(server.blobs.has(hash)).toBe(true);
  expect(await (await world()).call("upload", { text: "Ostrich" })).toMatchObject(failure(/blossom\.servers/));
});

test("any bytes come back the same through a file, which is then foreign", async () => {
  const { call, files } = await world([await serveBlossom()]);
  const roundTrip = fc.asyncProperty(fc.uint8Array({ maxLength: 300 }), async (bytes) => {
    files.set("in", { bytes });
    const { sha256: blob, labels } = await call("upload", { file: "in" });
    expect(labels).toEqual(["private"]);
    await call("download", { blob, file: "out" });
    expect(files.get("out")).toEqual({ bytes: Buffer.from(bytes), foreign: true });
  });
  await fc.assert(roundTrip, { seed: 8, numRuns: 15 });
});

test("a blob is copied by reference, typed by its bytes, and never shown as bytes", async () => {
  const [theirs, ours] = [await serveBlossom(), await serveBlossom()];
  const { call } = await world([ours]);
  const copied = await call("upload", { blob: `${theirs.url}/${theirs.put(PNG)}`, text: "", file: "" });
  expect(copied).toMatchObject({ url: `${ours.url}/${sha256(PNG)}.png`, type: "image/png" });
  const result = await call("download", { blob: ` ${sha256(PNG).toUpperCase()}.png ` });
  expect(result).toMatchObject({ size: PNG.length, note: expect.stringContaining("not text") });
  expect(result).not.toHaveProperty("text");
});

test("a download passes over missing and altered copies, and signs nothing for a stranger's server", async () => {
  const [closed, empty, liar, honest] = await Promise.all([{ closed: true }, {}, {}, {}].map(serveBlossom));
  for (const server of [closed, liar, honest]) server.put(Buffer.from("Ostrich"));
  liar.blobs.get(hash).bytes = Buffer.from("Cassowary");
  const { call, files } = await world([empty, liar, honest]);
  const blob = `${closed.url}/${hash}`;
  expect(await call("download", { blob })).toMatchObject({ text: "Ostrich", url: `${honest.url}/${hash}` });
  expect(closed.tokens).toEqual([]);
  honest.blobs.clear();
  expect(await call("download", { blob, file: "out" })).toMatchObject(failure(/401.*404.*not match the hash/));
  expect(files.size).toBe(0);
});

test.each([true, false])("a list is paged, newest first (the server pages: %s)", async (paging) => {
  const server = await serveBlossom({ paging });
  const { call, me } = await world([server]);
  const [a, b, c] = ["a", "b", "c"].map((text) => server.put(Buffer.from(text), SERVER_WORDS, me.pubkey));
  const blobsOf = (...hashes) => hashes.map((each) => ({ url: `${server.url}/${each}.bin` }));
  const result = await call("list", { limit: 2 });
  expect(result.lists).toMatchObject([{ blobs: blobsOf(c, b), next_cursor: b }]);
  expect(JSON.stringify(result)).not.toContain(SERVER_WORDS);
  const [last] = (await call("list", { limit: 2, cursor: b })).lists;
  expect([last.blobs, last.next_cursor]).toMatchObject([blobsOf(a), undefined]);
});

test("a file is sent encrypted, past a server that refuses that, and once however often the call resumes", async () => {
  const [picky, first, second] = await Promise.all([{ opaque: false }, {}, {}].map(serveBlossom));
  const { call, files, admin } = await world([picky, first, second]);
  files.set("dot.png", { bytes: PNG });
  const journal = new Map();
  const result = await call("upload", { file: "dot.png", to: "admin" }, journal);
  expect(result).toMatchObject({
    encrypted: true,
    failed: [{ server: picky.url, error: expect.stringContaining("415") }],
  });
  expect(await call("upload", { file: "dot.png", to: "admin" }, journal)).toEqual(result);
  await call("upload", { text: "The end", to: "admin" });
  await eventually(() => expect(admin.inbox.some(({ tags }) => tags.flat().includes("text/plain"))).toBe(true));

  const [message, ...rest] = admin.inbox.filter(isFileMessage);
  expect(rest).toHaveLength(1);
  expect(opened(second, message)).toEqual(PNG);
  const tags = Object.fromEntries(message.tags);
  expect(tags).toMatchObject({ "file-type": "image/png", ox: sha256(PNG), fallback: `${second.url}/${tags.x}.bin` });
  expect(message.text).toBe(`${first.url}/${tags.x}.bin`);
  expect(JSON.stringify(result)).not.toMatch(new RegExp(`${tags["decryption-key"]}|${SERVER_WORDS}`));
  expect(picky.requests.map(({ bytes }) => bytes.includes("IHDR"))).toEqual([false, false]);
});

test("if no server takes encrypted bytes nothing is sent, and a changed file never reuses a key", async () => {
  const picky = await serveBlossom({ opaque: false });
  const { call, files, admin } = await world([picky]);
  const journal = new Map();
  for (const text of ["Ostrich", "Ostrich", "Ostrich!"]) {
    files.set("bird", { bytes: Buffer.from(text) });
    expect(await call("upload", { file: "bird", to: "admin" }, journal)).toMatchObject(failure(/No server.*415/));
  }
  const [first, again, changed] = picky.requests.map(({ bytes }) => bytes.toString("hex", 0, 7));
  expect([again === first, changed === first]).toEqual([true, false]);
  expect(admin.inbox.filter(isFileMessage)).toEqual([]);
});

test("the size limit refuses before reading a file, at the header, and during an endless answer", async () => {
  const server = await serveBlossom();
  const { call, files } = await world([server], { maxBytes: 1000 });
  const over = failure(/over the limit of 1,000 bytes/);
  files.set("huge", { size: 1001 });
  expect(await call("upload", { file: "huge" })).toMatchObject(over);
  expect(await call("upload", { text: "é".repeat(501) })).toMatchObject(over);
  expect(server.requests).toEqual([]);
  expect(await call("upload", { text: "é".repeat(500) })).toMatchObject({ size: 1000 });

  // Neither ever ends its answer.
  const announced = await listen((_, response) => response.writeHead(200, { "content-length": 1001 }).flushHeaders());
  const endless = await listen((_, response) => response.write(Buffer.alloc(1001)));
  for (const url of [announced, endless])
    expect(await call("download", { blob: `${url}/${hash}` })).toMatchObject(over);
});

test("a silent server is given up for the next", async () => {
  const clock = fakeClock();
  const silent = await listen(() => clock.advance(20_000));
  const server = await serveBlossom();
  server.put(Buffer.from("Ostrich"));
  const { call } = await world([], { clock });
  const result = await call("download", { blob: `${silent}/${hash}` });
  expect(result).toMatchObject(failure(/stopped answering/));
  expect(await call("download", { blob: `${silent}/${hash}`, server: server.url })).toMatchObject({ text: "Ostrich" });
});

test("an upload follows no redirect, and needs its hash confirmed", async () => {
  const elsewhere = await serveBlossom();
  const moved = await listen((_, response) => response.writeHead(307, { location: `${elsewhere.url}/upload` }).end());
  const vague = await listen((_, response) => response.end(JSON.stringify({ sha256: sha256("Emu") })));
  const { call } = await world([{ url: moved }, { url: vague }]);
  expect(await call("upload", { text: "Ostrich" })).toMatchObject(failure(/307.*did not confirm/));
  expect(elsewhere.requests).toEqual([]);
});

test("bad input is named, and reaches no server", async () => {
  const server = await serveBlossom();
  const { call } = await world([server], { workspace: undefined });
  await expect(call("upload", { text: "a", file: "b" })).rejects.toThrow(/one of text, file or blob/);
  await expect(call("upload", { text: "a", type: "text/plain\r\nx: y" })).rejects.toThrow(/such as text\/csv/);
  expect(await call("upload", { text: nsecEncode(generateSecretKey()) })).toMatchObject(failure(/secret key/));
  expect(await call("upload", { text: "a", server: "ftp://host" })).toMatchObject(failure(/https:\/\/host/));
  expect(await call("download", { blob: hash.slice(1) })).toMatchObject(failure(/names no blob/));
  expect(await call("download", { blob: hash, file: "out" })).toMatchObject(failure(/no working directory/));
  expect(server.requests).toEqual([]);
});

test("someone who reads only kind 4 gets a short text as a DM, and no other file is sent or uploaded", async () => {
  const server = await serveBlossom();
  const { call, files, admin, show } = await world([server], { hasInbox: false });
  files.set("dot.png", { bytes: PNG });
  for (const input of [{ file: "dot.png" }, { text: "a".repeat(16_001) }])
    expect(await call("upload", { ...input, to: "admin" })).toMatchObject(failure(/cannot be sent/));
  expect((await call("upload", { text: "Leeks: 14 kg", to: "admin" })).note).toContain("Nothing was uploaded");
  await eventually(() => expect(admin.inbox).toMatchObject([{ protocol: "nip04", text: "Leeks: 14 kg" }]));
  expect(server.requests).toEqual([]);
  await show("Hello over NIP-17");
  expect(await call("upload", { file: "dot.png", to: "admin" })).toMatchObject({ type: "image/png" });
});

test.each([
  [413, failure("too large"), ["HEAD"]],
  [403, failure("does not allow"), ["HEAD", "PUT"]],
  [404, failure("could not be reached"), ["HEAD", "PUT"]],
])(
  "a server is asked before a large upload, and only a clear refusal counts (HTTP %s)",
  async (status, result, asked) => {
    const requests = [];
    const url = await listen((request, response) => {
      requests.push(request);
      if (request.method === "HEAD") response.writeHead(status).end();
      else request.socket.destroy();
    });
    const text = "Ostrich ".repeat(20_000);
    expect(await (await world([{ url }])).call("upload", { text })).toMatchObject(result);
    expect(requests.map(({ method }) => method)).toEqual(asked);
    const headers = { "x-content-length": "160000", "x-sha-256": sha256(text), authorization: expect.any(String) };
    expect(requests[0].headers).toMatchObject(headers);
  },
);
