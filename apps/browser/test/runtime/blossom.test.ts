import { expect, it } from "vitest";
import {
  fileMessage,
  isFileMessage,
  opened,
  PNG,
  PNG_URL,
  sealed,
} from "../../../../packages/tools-blossom/test/files.ts";
import { listen, serveBlossom, sha256 } from "../../../../packages/tools-blossom/test/server.ts";
import { bareWorld, eventually, texts } from "./bare.ts";

const PUBLIC = "http://blobs.example";

it("runs the Blossom tools, reads an encrypted image, sends one back, and follows its own server to a CDN", async () => {
  const { context, allow, ready, relay, admin, key, model } = await bareWorld(() => ({ content: "Seen." }));
  const server = await serveBlossom({ auth: "padded", closed: true });
  allow(/status of 40[14]/);
  await context.addInitScript(() => {
    window.showDirectoryPicker = () => navigator.storage.getDirectory();
  });
  const tab = await ready();
  await tab.configure({ blossom: { servers: [server.url] } });

  const url = `${server.url}/${sha256("Ostrich")}.txt`;
  expect(await tab.call("blossom_upload", { text: "Ostrich" })).toMatchObject({ url });
  expect(await tab.call("blossom_head", { blob: url })).toMatchObject({ copies: [{ size: 7, type: "text/plain" }] });
  expect(await tab.call("blossom_list", {})).toMatchObject({ lists: [{ blobs: [{ url }] }] });
  expect(await tab.call("blossom_download", { blob: url })).toMatchObject({ text: "Ostrich" });
  expect((await tab.call("blossom_download", { blob: url, file: "bird" })).error).toMatch(/access to a folder/);
  const listing = tab.call("local_file_read", {});
  await tab.page.getByRole("button", { name: /Pick a folder/ }).click();
  await listing;
  await tab.call("blossom_download", { blob: url, file: "bird" });
  const saved = await tab.call("local_file_read", { path: "bird" });
  expect(saved).toMatchObject({ content: "Ostrich", untrusted: expect.any(String) });
  expect(await tab.call("blossom_delete", { blob: url })).toMatchObject({ deleted_from: [server.url] });
  expect(server.blobs.size).toBe(0);
  expect(server.requests).toContainEqual(expect.objectContaining({ method: "OPTIONS", path: "/upload" }));

  relay.put(await fileMessage(admin, key.pubkey, sealed(server, PNG, { nonceBytes: 16, origin: server.url })));
  await eventually(() => expect(texts(admin)).toContain("Seen."));
  const { content } = model.requests.at(-1).messages.at(-1);
  expect(content).toContainEqual({ type: "image_url", image_url: { url: PNG_URL } });
  await tab.call("blossom_upload", { file: /attachments\/\w+\.png/.exec(content[0].text)[0], to: "admin" });
  await eventually(() => expect(admin.inbox.filter(isFileMessage).map((each) => opened(server, each))).toEqual([PNG]));

  const cdn = await serveBlossom();
  const hash = cdn.put(Buffer.from("Rhea"), "text/plain");
  const headers = { location: `${cdn.url}/${hash}`, "access-control-allow-origin": "*" };
  const front = await listen((_, response) => response.writeHead(307, headers).end());
  const download = (server) => tab.call("blossom_download", { blob: hash, server });
  expect((await download(front)).error).toMatch(/private address/);
  await context.route(`${PUBLIC}/**`, (route) => route.fulfill({ status: 307, headers }));
  allow(/blobs\.example/);
  await tab.configure({ blossom: { servers: [PUBLIC] } });
  expect((await download(PUBLIC)).error).toMatch(/leads to a private address/);
  await tab.configure({ blossom: { servers: [front] } });
  expect(await download(front)).toMatchObject({ text: "Rhea" });
});
