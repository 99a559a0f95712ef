// Blossom as a store for bytes that the agent itself keeps, such as the files of a skill. They come encrypted.

import type { BlobStore } from "@didactyl/core";
import type { Host } from "@didactyl/nostr";
import { codeOf, union } from "@didactyl/util";
import { OCTET_STREAM } from "./content.ts";
import { webUrl } from "./inputs.ts";
import { tryEach } from "./outcomes.ts";
import { request } from "./request.ts";
import { candidateUrls, retrieve } from "./retrieve.ts";
import { ownServers } from "./servers.ts";
import { store } from "./upload.ts";

export function blobStore(host: Host): BlobStore {
  return {
    async put(bytes, signal) {
      if (ownServers(host).length === 0) return [];
      const content = { bytes: new Uint8Array(bytes), type: OCTET_STREAM, extension: "bin" };
      const { url, copies } = await store(host, ownServers(host), content, signal);
      return [url, ...copies].map((each) => new URL(each).origin);
    },
    async get({ sha256, size, servers }, signal) {
      const named = servers.flatMap((server) => webUrl(server)?.origin ?? []);
      const candidates = candidateUrls([], sha256, union(ownServers(host), named));
      return (await retrieve(host, { candidates, sha256, maxBytes: size }, signal)).bytes;
    },
    async remove(sha256, signal) {
      if (ownServers(host).length === 0) return;
      await tryEach(ownServers(host), "No server deleted it.", async (server) => {
        const options = { url: `${server}/${sha256}`, method: "DELETE", scope: { verb: "delete", sha256 } } as const;
        await request(host, options, signal).catch((error) => codeOf(error) === "http_404" || Promise.reject(error));
      });
    },
  };
}
