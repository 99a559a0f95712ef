import { createDeleteAuth, createDownloadAuth, createListAuth, createUploadAuth } from "blossom-client-sdk";
import { deleteBlob } from "blossom-client-sdk/actions/delete";
import { downloadBlob } from "blossom-client-sdk/actions/download";
import { hasBlob } from "blossom-client-sdk/actions/has";
import { listBlobs } from "blossom-client-sdk/actions/list";
import { uploadBlob } from "blossom-client-sdk/actions/upload";
import { finalizeEvent, generateSecretKey, getPublicKey } from "nostr-tools/pure";
import { expect, test } from "vitest";
import { serveBlossom, sha256 } from "./server.ts";

const secret = generateSecretKey();
const sign = async (draft) => finalizeEvent(draft, secret);
const blob = new Blob(["Ostrich"], { type: "text/plain" });
const hash = sha256("Ostrich");

test("blossom-client-sdk uploads to the test server, and finds, lists, downloads and deletes there", async () => {
  const { url } = await serveBlossom({ closed: true });
  const uploaded = await uploadBlob(url, blob, { onAuth: (servers, x) => createUploadAuth(sign, x, { servers }) });
  expect(uploaded).toMatchObject({ url: `${url}/${hash}.txt`, sha256: hash, size: 7, type: "text/plain" });
  expect(await listBlobs(url, getPublicKey(secret), { onAuth: () => createListAuth(sign) })).toEqual([uploaded]);
  const response = await downloadBlob(url, hash, { onAuth: () => createDownloadAuth(sign, hash) });
  expect(await response.text()).toBe("Ostrich");
  expect(response.headers.get("access-control-allow-origin")).toBe("*");
  expect(await deleteBlob(url, hash, { onAuth: () => createDeleteAuth(sign, hash) })).toBe(true);
  expect(await listBlobs(url, getPublicKey(secret), { onAuth: () => createListAuth(sign) })).toEqual([]);

  const open = await serveBlossom();
  expect(await hasBlob(open.url, hash)).toBe(false);
  open.put(Buffer.from("Ostrich"));
  expect(await hasBlob(open.url, hash)).toBe(true);
});

test.each([
  ["another hash", () => createUploadAuth(sign, sha256("Emu"))],
  ["another server", () => createUploadAuth(sign, hash, { servers: "blobs.example" })],
  ["another verb", () => createDeleteAuth(sign, hash)],
  ["the past", () => createUploadAuth(sign, hash, { expiration: 1 })],
])("the test server refuses a token for %s", async (_, onAuth) => {
  await expect(uploadBlob((await serveBlossom()).url, blob, { onAuth })).rejects.toMatchObject({ status: 401 });
});

test.each(["url", "padded"])("set to %s, the test server reads only that form of base64", async (auth) => {
  const { url } = await serveBlossom({ auth, closed: true });
  const json = JSON.stringify(await createListAuth(sign));
  const token = Buffer.from(json.length % 3 ? json : `${json} `);
  const status = async (form) =>
    (await fetch(`${url}/list/${hash}`, { headers: { authorization: `Nostr ${token.toString(form)}` } })).status;
  expect([await status("base64url"), await status("base64")]).toEqual(auth === "url" ? [200, 401] : [401, 200]);
});
