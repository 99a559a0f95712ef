import { expect, it } from "vitest";
import {
  fileMessage,
  isFileMessage,
  opened,
  PNG,
  PNG_URL,
  sealed,
} from "../../../../packages/tools-blossom/test/files.ts";
import { serveBlossom, sha256 } from "../../../../packages/tools-blossom/test/server.ts";
import { bareWorld, eventually, texts } from "./bare.ts";

const ORIGIN = "http://blobs.example";

it("runs the Blossom tools, reads an encrypted image and sends one back", async () => {
  const { context, allow, ready, relay, admin, key, model } = await bareWorld(() => ({ content: "Seen." }));
  const server = await serveBlossom({ origin: ORIGIN, auth: "padded", closed: true });
  // The page fetches only from public names, so the server on loopback goes by one.
  await context.route(`${ORIGIN}/**`, (route) =>
    route.continue({ url: route.request().url().replace(ORIGIN, server.url) }),
  );
  allow(/blobs\.example/, /status of 40[14]/);
  await context.addInitScript(() => {
    window.showDirectoryPicker = () => navigator.storage.getDirectory();
  });
  const tab = await ready();
  await tab.configure({ blossom: { servers: [ORIGIN] } });

  const url = `${ORIGIN}/${sha256("Ostrich")}.txt`;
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
  expect(await tab.call("blossom_delete", { blob: url })).toMatchObject({ deleted_from: [ORIGIN] });
  expect(server.blobs.size).toBe(0);

  relay.put(await fileMessage(admin, key.pubkey, sealed(server, PNG, { nonceBytes: 16, origin: ORIGIN })));
  await eventually(() => expect(texts(admin)).toContain("Seen."));
  const { content } = model.requests.at(-1).messages.at(-1);
  expect(content).toContainEqual({ type: "image_url", image_url: { url: PNG_URL } });
  await tab.call("blossom_upload", { file: /attachments\/\w+\.png/.exec(content[0].text)[0], to: "admin" });
  await eventually(() => expect(admin.inbox.filter(isFileMessage).map((each) => opened(server, each))).toEqual([PNG]));
});
