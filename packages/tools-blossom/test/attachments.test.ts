import { json } from "node:stream/consumers";
import { openaiCompatible } from "@didactyl/agent";
import { expect, test } from "vitest";
import { PNG, PNG_URL, sealed } from "./files.ts";
import { listen, SERVER_WORDS, serveBlossom, sha256 } from "./server.ts";
import { world } from "./world.ts";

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
  [{ x: "" }, /lacks the file's hash/],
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
