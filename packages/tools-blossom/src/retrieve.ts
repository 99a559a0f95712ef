import type { Host } from "@didactyl/nostr";
import { DidactylError } from "@didactyl/util";
import { type Bytes, knownType, sha256Of } from "./content.ts";
import { parseServer, type Reference } from "./inputs.ts";
import { allFailed, type Failure, failureAt } from "./outcomes.ts";
import { type Ask, request } from "./request.ts";
import { ownServers, serversFor } from "./servers.ts";

export interface Retrieved {
  bytes: Bytes;
  url: string;
  /** The type that the server gave. */
  claimed?: string;
}

/** The given URLs, then the blob's place on each server that they do not already cover. */
export function placesOf(urls: string[], sha256: string | undefined, servers: string[]): string[] {
  const places = sha256 ? servers.map((server) => `${server}/${sha256}`) : [];
  return [...new Set([...urls, ...places.filter((place) => !urls.some((url) => url.startsWith(place)))])];
}

/** Where a call looks for a blob: at its URL, on the server that it names, then on ours. */
export async function placesFor(host: Host, { url, sha256 }: Reference, named?: string): Promise<string[]> {
  const first = url && !named ? [] : await serversFor(host, named);
  return placesOf(url ? [url] : [], sha256, [...first, ...ownServers(host)]);
}

/** Only our own servers and one that the call names are told who is asking. */
export function readGrant(host: Host, url: string, sha256: string | undefined, named?: string): Ask["grant"] {
  const mayKnow = [...ownServers(host), named && parseServer(named)].includes(new URL(url).origin);
  return mayKnow && sha256 ? { verb: "get", sha256 } : undefined;
}

interface Wanted {
  places: string[];
  sha256?: string;
  maxBytes: number;
  server?: string;
}

/** The first copy that has the right hash. */
export async function retrieve(host: Host, wanted: Wanted, signal: AbortSignal): Promise<Retrieved> {
  const { places, sha256, maxBytes, server } = wanted;
  const failed: Failure[] = [];
  for (const url of places) {
    try {
      const grant = readGrant(host, url, sha256, server);
      const { bytes, headers } = await request(host, { url, method: "GET", grant, maxBytes }, signal);
      if (sha256 && (await sha256Of(bytes)) !== sha256) {
        throw new DidactylError("wrong_hash", "What it sent does not match the hash.");
      }
      return { bytes, url, claimed: knownType(headers.get("content-type")) };
    } catch (error) {
      signal.throwIfAborted();
      failed.push(failureAt(url, error));
    }
  }
  throw allFailed("The file could not be fetched.", failed);
}
