// These results hold only numbers, hashes, registered types and addresses of ours, so they are not foreign.

import type { CallContext } from "@didactyl/core";
import { codeOf, DidactylError } from "@didactyl/util";
import * as z from "zod";
import { extensionOf, knownType, OCTET_STREAM } from "./content.ts";
import { type blobInput, type listInput, parsePerson, parseReference } from "./inputs.ts";
import type { Setup } from "./options.ts";
import { tryEach } from "./outcomes.ts";
import { request, requestJson } from "./request.ts";
import { readScope, urlsForCall } from "./retrieve.ts";
import { serversFor } from "./servers.ts";

type BlobInput = z.infer<typeof blobInput>;

const count = z.int().min(0).optional().catch(undefined);
const descriptorSchema = z.object({
  sha256: z.string().regex(/^[\da-f]{64}$/),
  size: count,
  uploaded: count,
  type: z.string().optional().catch(undefined),
});

function undefinedIfAbsent(error: unknown): undefined {
  if (codeOf(error) !== "http_404") throw error;
}

export async function head({ host }: Setup, { blob, server }: BlobInput, { signal }: CallContext): Promise<object> {
  const reference = parseReference(blob);
  const { sha256 } = reference;
  const { done, failed } = await tryEach(await urlsForCall(host, reference, server), "No server said.", async (url) => {
    const scope = readScope(host, url, sha256, server);
    const answer = await request(host, { url, method: "HEAD", scope }, signal).catch(undefinedIfAbsent);
    if (!answer) return [];
    const size = count.parse(Number(answer.headers.get("content-length") ?? undefined));
    return [{ url, size, type: knownType(answer.headers.get("content-type")) ?? OCTET_STREAM }];
  });
  const copies = done.flat();
  return { sha256, exists: copies.length > 0, copies, failed };
}

export async function remove({ host }: Setup, { blob, server }: BlobInput, { signal }: CallContext): Promise<object> {
  const { sha256 } = parseReference(blob);
  const { done, failed } = await tryEach(await serversFor(host, server), "No server deleted it.", async (server) => {
    const options = { url: `${server}/${sha256}`, method: "DELETE", scope: { verb: "delete", sha256 } } as const;
    return { server, deleted: (await request(host, options, signal).catch(undefinedIfAbsent)) !== undefined };
  });
  const where = (deleted: boolean): string[] => done.flatMap((each) => (each.deleted === deleted ? [each.server] : []));
  return { sha256, deleted_from: where(true), not_on: where(false), failed };
}

/** Lists one page of blobs from each server. A cursor means something only to the server that it came from. */
export async function list({ host }: Setup, input: z.infer<typeof listInput>, call: CallContext): Promise<object> {
  const { limit } = input;
  const pubkey = parsePerson(host, input.pubkey ?? "me");
  const cursor = input.cursor && parseReference(input.cursor).sha256;
  const query = new URLSearchParams({ limit: String(limit + 1), ...(cursor && { cursor }) });
  const { done, failed } = await tryEach(await serversFor(host, input.server), "No server listed.", async (server) => {
    const options = { url: `${server}/list/${pubkey}?${query}`, method: "GET", scope: { verb: "list" } } as const;
    const answer = await requestJson(host, options, call.signal);
    if (!Array.isArray(answer)) throw new DidactylError("bad_list", "It sent no list.");
    // Older servers ignore the cursor and the limit, and send everything in any order.
    const all = answer
      .flatMap((entry) => descriptorSchema.safeParse(entry).data ?? [])
      .sort((a, b) => (b.uploaded ?? 0) - (a.uploaded ?? 0));
    const rest = all.slice(all.findIndex(({ sha256 }) => sha256 === cursor) + 1);
    const blobs = rest.slice(0, limit).map(({ sha256, size, uploaded, type: claimed }) => {
      const type = knownType(claimed) ?? OCTET_STREAM;
      return { url: `${server}/${sha256}.${extensionOf(type)}`, size, type, uploaded };
    });
    return { server, blobs, next_cursor: rest.length > limit ? rest[limit - 1]?.sha256 : undefined };
  });
  return { lists: done, failed };
}
