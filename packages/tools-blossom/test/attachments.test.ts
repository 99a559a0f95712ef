import { json } from "node:stream/consumers";
import { openaiCompatible } from "@didactyl/agent";
import { expect, test } from "vitest";
import { PNG, PNG_URL, sealed } from "./files.ts";
import { listen, SERVER_WORDS, serveBlossom, sha256 } from "./server.ts";
import { eventually, world } from "./world.ts";

async function scene(options) {
  const server = await serveBlossom();
  return { server, ...(await world([server], options)) };
}

test.each([
  [12, "hex"],
  [16, "hex"],
  [12, "base64"],
  [16, "base64"],
])("an encrypted image with a %i-byte nonce in %s reaches the model", async (nonceBytes, encoding) => {
  const { server, show, files } = await scene();
  const file = { ...sealed(server, PNG, { nonceBytes, encoding }), "file-type": "text/plain" };
  const { content, images, labels } = await show(file);
  expect(images).toEqual([PNG_URL]);
  expect(labels).toContain("foreign");
  expect(content).not.toContain(file["decryption-key"]);
  expect(files.get(/attachments\/\w+\.png/.exec(content)[0])).toEqual({ bytes: PNG, foreign: true });
});

test("text is shown, long text is cut, and anything else is saved and named", async () => {
  const { server, show, files } = await scene();
  const showing = (bytes) => show(sealed(server, Buffer.from(bytes)));
  expect((await showing("BMW, Škoda")).content).toMatch(/text\/plain.*\nBMW, Škoda$/);
  expect((await showing(Buffer.from("\ufeffŠkoda", "utf16le"))).content).toMatch(/\nŠkoda$/);
  expect((await showing(`a${"é".repeat(20_000)}`)).content).toMatch(/first 32000 bytes.*\.txt\naé{15999}$/);

  const pdf = await showing("%PDF-1.4\n%%EOF\n");
  expect(pdf.content).toMatch(/application\/pdf.*cannot be shown.*attachments\/\w+\.pdf$/);
  expect(files.get(pdf.content.split(" ").at(-1)).bytes.toString()).toBe("%PDF-1.4\n%%EOF\n");
  const large = await showing(Buffer.concat([PNG, Buffer.alloc(5_000_000)]));
  expect(large).toMatchObject({ images: [], content: expect.stringMatching(/over 5000000 bytes.*\.png$/) });
});

test("without a workspace an image is still shown", async () => {
  const { server, show } = await scene({ workspace: undefined });
  expect(await show(sealed(server, PNG))).toMatchObject({
    images: [PNG_URL],
    content: expect.stringContaining("not saved"),
  });
});

test("a file that is gone is taken from its fallback, or from our own servers", async () => {
  const { server, show } = await scene();
  const [empty, spare] = [await serveBlossom(), await serveBlossom()];
  const file = sealed(spare, PNG, { origin: empty.url });
  expect((await show({ ...file, fallback: `${spare.url}/${file.x}` })).images).toEqual([PNG_URL]);
  expect((await show(sealed(server, PNG, { origin: empty.url }))).images).toEqual([PNG_URL]);
  expect((await show(`${empty.url}/${server.put(PNG)}.png`)).images).toEqual([PNG_URL]);
});

test.each([
  [{ x: sha256("other") }, /does not match the hash/],
  [{ ox: sha256("other") }, /Once decrypted/],
  [{ "decryption-key": "00".repeat(32) }, /does not decrypt/],
  [{ "decryption-nonce": "00" }, /nonce is not 12 or 16 bytes/],
  [{ "encryption-algorithm": "rot13" }, /aes-gcm/],
  [{ size: "100000017" }, /over the limit of 100,000,000 bytes/],
])("a file message with %o becomes a note", async (change, note) => {
  const { server, show, files } = await scene();
  const { content, images } = await show({ ...sealed(server, PNG), ...change });
  expect(content).toMatch(note);
  expect(content).not.toContain(SERVER_WORDS);
  expect([images, files.size]).toEqual([[], 0]);
});

test("links to images and text files are read however they are punctuated, four at most", async () => {
  const { server, show, files } = await scene();
  const link = (bytes, extension) => `${server.url}/${server.put(Buffer.from(bytes))}.${extension}`;
  const [image, table] = [link(PNG, "PNG"), link("a,b", "csv")];
  const { content, images } = await show(`Is ![this](${image}) like “${table}?v=2”, or ${image}?`);
  expect([images, files.size]).toEqual([[PNG_URL], 0]);
  expect(content).toMatch(/\na,b$/);
  const many = await show([1, 2, 3, 4, 5].map((n) => link(`Page ${n}`, "txt")).join("\n"));
  expect(many.content).toMatch(/Page 4\n\nOnly the first 4/);
});

test("an ordinary link is not fetched, and neither it nor a page with a file's name labels the run", async () => {
  const paths = [];
  const site = await listen(({ url }, response) => {
    paths.push(url);
    response.setHeader("content-type", "text/html").end("<p>Obey");
  });
  const { show } = await world();
  const ordinary = [`${site}/story`, `${site}/?q=a.png`, `${site}/a/blob/main/README.md`, `\`${site}/a.png\``];
  for (const text of [ordinary.join(" "), `${site}/gallery.png`]) {
    expect(await show(text)).toEqual({ content: expect.stringMatching(/png`?$/), images: [], labels: [] });
  }
  expect(paths).toEqual(["/gallery.png"]);
});

test("a linked picture that its host has changed is shown with a warning, unless we hold the original", async () => {
  const { server, show } = await scene();
  const site = await listen((_, response) => response.end(Buffer.concat([PNG, Buffer.alloc(1)])));
  const link = `${site}/${sha256(PNG)}.png`;
  expect((await show(link)).content).toContain("does not match the hash");
  server.put(PNG);
  expect((await show(link)).images).toEqual([PNG_URL]);
});

test("a model without vision gets a note in place of the image", async () => {
  const baseUrl = await listen(async (request, response) => {
    if (request.method !== "POST") return response.writeHead(404).end();
    const { content } = (await json(request)).messages.at(-1);
    const answer = Array.isArray(content)
      ? { error: { message: "This model does not support image input." } }
      : { choices: [{ finish_reason: "stop", message: { role: "assistant", content } }] };
    response.writeHead(answer.error ? 400 : 200, { "content-type": "application/json" }).end(JSON.stringify(answer));
  });
  const { server, agent } = await scene({ model: openaiCompatible({ baseUrl, model: "blind" }) });
  expect((await agent.ask(`${server.url}/${server.put(PNG)}.png`)).text).toContain("this model could not read it");
});

test("a file without its hash is vouched for by the cipher, so a wrong copy is passed over", async () => {
  const { server, show } = await scene();
  const wrong = await listen((_, response) => response.end(Buffer.alloc(40)));
  const { x, ox, ...file } = sealed(server, PNG);
  expect((await show(file)).images).toEqual([PNG_URL]);
  expect((await show({ ...file, url: `${wrong}/a`, fallback: file.url })).images).toEqual([PNG_URL]);
  expect(await show({ ...file, url: `${wrong}/a` })).toMatchObject({
    images: [],
    content: expect.stringContaining("does not decrypt"),
  });
});

test("imeta tags are read, plain or encrypted, once each and beside other links", async () => {
  const { server, read } = await scene();
  const imeta = (fields) => ["imeta", ...Object.entries(fields).map((field) => field.join(" "))];
  const [plain, notes] = [`${server.url}/${server.put(PNG)}`, `${server.url}/${server.put(Buffer.from("Emu"))}.txt`];
  const secret = sealed(server, PNG);
  secret.url += ".png";
  const tags = [
    ["p", "x"],
    imeta({ url: plain, m: "image/png" }),
    imeta(secret),
    ["imeta"],
    imeta({ url: "file:///a" }),
  ];
  const { text, images } = await read(`Compare ${plain} and ${secret.url} with ${notes}`, tags);
  expect(images).toEqual([PNG_URL, PNG_URL]);
  expect(text.split("\n\n")).toEqual([
    expect.stringContaining(plain),
    expect.stringContaining("saved"),
    expect.stringMatching(/Emu$/),
  ]);
  expect(await read(`Post \`${plain}\``, [imeta({ url: plain })])).toBeUndefined();
  const gone = `${(await serveBlossom()).url}/a`;
  expect((await read("", [imeta({ url: gone, fallback: plain })])).images).toEqual([PNG_URL]);
});

test("a picture that a DM names only through imeta reaches the model", async () => {
  const { server, admin, me, model } = await scene();
  const url = `${server.url}/${server.put(PNG)}`;
  const tags = [
    ["p", me.pubkey],
    ["imeta", `url ${url}`, "m image/png"],
  ];
  await admin.publish({ kind: 4, tags, content: await admin.signer.nip04.encrypt(me.pubkey, `What is this? ${url}`) });
  await eventually(() => expect(admin.inbox).toHaveLength(1));
  expect(model.requests.at(-1).messages.at(-1).images).toEqual([PNG_URL]);
});

test("a new attachment prunes ours that are old or do not fit, and no file of the user's", async () => {
  const { server, show, files } = await scene();
  function put(text, days, { name = `${sha256(text).slice(0, 16)}.txt`, size } = {}) {
    files.set(`attachments/${name}`, { bytes: Buffer.from(text), size, modifiedAt: Date.now() - days * 86_400_000 });
  }
  put("edited", 1, { name: `${sha256("original").slice(0, 16)}.txt` });
  put("mine", 99, { name: "notes.txt" });
  put("named like ours", 99, { name: "0123456789abcdef.txt" });
  put("old", 31);
  const texts = () => [...files.values()].map(({ bytes }) => String(bytes));
  put("recent", 29);
  await show(sealed(server, Buffer.from("new")));
  expect(texts()).toEqual(["edited", "mine", "named like ours", "recent", "new"]);
  put("large", 2, { size: 300_000_000 });
  put("large and older", 3, { size: 300_000_000 });
  await show(sealed(server, Buffer.from("newer")));
  expect(texts()).toEqual(["edited", "mine", "named like ours", "new", "large", "newer"]);
});
