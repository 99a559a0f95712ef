import type { Host } from "@didactyl/nostr";
import { DidactylError, union } from "@didactyl/util";
import type { Scope } from "./auth.ts";
import { type Bytes, knownType, sha256Of } from "./content.ts";
import { hashIn, parseServer, type Reference } from "./inputs.ts";
import { allFailed, type Failure, failureAt } from "./outcomes.ts";
import { request } from "./request.ts";
import { ownServers, serversFor } from "./servers.ts";

export interface Retrieved {
  bytes: Bytes;
  url: string;
  /** The type that the server gave. */
  claimed?: string;
}

/** Where to look for a blob: the given URLs, then its URL on each server that is not already among them. */
export function candidateUrls(urls: string[], sha256: string | undefined, servers: string[]): string[] {
  const candidates = sha256 ? servers.map((server) => `${server}/${sha256}`) : [];
  const uncovered = candidates.filter((candidate) => !urls.some((url) => url.startsWith(candidate)));
  return union(urls, uncovered);
}

/** Where a call looks for a blob: at its URL, on the server that it names, then on ours. */
export async function urlsForCall(host: Host, { url, sha256 }: Reference, named?: string): Promise<string[]> {
  const first = url && !named ? [] : await serversFor(host, named);
  return candidateUrls(url ? [url] : [], sha256, [...first, ...ownServers(host)]);
}

/** The authorization for a read. A token reveals our key, so only our servers and one that the call names get one. */
export function readScope(host: Host, url: string, sha256: string | undefined, named?: string): Scope | undefined {
  const mayKnow = [...ownServers(host), named && parseServer(named)].includes(new URL(url).origin);
  return mayKnow && sha256 ? { verb: "get", sha256 } : undefined;
}

interface Wanted {
  candidates: string[];
  sha256?: string;
  maxBytes: number;
  server?: string;
  /** A copy for which this throws is skipped like one with the wrong hash. */
  decrypt?(encrypted: Bytes): Promise<Bytes>;
}

/** Tries the candidates in order, and returns the first copy that has the right hash. */
export async function retrieve(host: Host, wanted: Wanted, signal: AbortSignal): Promise<Retrieved> {
  const { candidates, sha256, maxBytes, server, decrypt } = wanted;
  const failed: Failure[] = [];
  for (const url of candidates) {
    try {
      const scope = readScope(host, url, sha256 ?? hashIn(new URL(url)), server);
      const { bytes, headers } = await request(host, { url, method: "GET", scope, maxBytes }, signal);
      if (sha256 && (await sha256Of(bytes)) !== sha256) {
        throw new DidactylError("wrong_hash", "What it sent does not match the hash.");
      }
      return { bytes: (await decrypt?.(bytes)) ?? bytes, url, claimed: knownType(headers.get("content-type")) };
    } catch (error) {
      signal.throwIfAborted();
      failed.push(failureAt(url, error));
    }
  }
  throw allFailed("The file could not be fetched.", failed);
}
