import { defineTool, type Tool } from "@didactyl/core";
import type { Host } from "@didactyl/nostr";
import {
  folded,
  mutesOf,
  namePeople,
  type Profile,
  plainLine,
  profileIn,
  profilesOf,
  skeletonOf,
} from "@didactyl/nostr/reading";
import { decodeNip19, type NostrEvent } from "@didactyl/signer-interface";
import { messageOf, plural, union } from "@didactyl/util";
import { npubEncode } from "nostr-tools/nip19";
import * as z from "zod";
import { sentences } from "../feed/listing.ts";
import { type Finder, type Found, READING_TIMEOUT_MS } from "../lookup/finder.ts";
import { isOurs } from "../lookup/visibility.ts";
import { countFitting, jsonSize } from "../shared/fit.ts";
import { PROFILE } from "../shared/kinds.ts";
import { HEX_ID, parsePerson } from "../shared/references.ts";
import { refuseSecrets } from "../shared/text.ts";

const MAX_SHOWN = 10;
const MAX_FOUND = 50;
const MAX_FOLLOWS = 5000;
const ABOUT_LENGTH = 200;
const FRAME_BYTES = 700;

/** How well a profile's names fit the query: 0 for the whole name, then a word's start, any part, a look-alike. */
function fitOf(query: string, { name = "", display_name = "", nip05 = "" }: Profile = {}): number | undefined {
  const names = [name, display_name, nip05].map((each) => folded(each).replaceAll(", ", " "));
  const text = ` ${names.join(" ")}`;
  const words = folded(query).split(" ");
  const fit = [
    names.includes(folded(query)),
    words.every((word) => text.includes(` ${word}`)),
    words.every((word) => text.includes(word)),
    [name, display_name].some((each) => skeletonOf(each).includes(skeletonOf(query) || " ")),
  ].indexOf(true);
  return fit < 0 ? undefined : fit;
}

const isKey = (text: string): boolean =>
  HEX_ID.test(text.toLowerCase()) || /^n(pub|profile)$/.test(decodeNip19(text)?.type ?? "");

export function profileSearchTool(host: Host, finder: Finder): Tool {
  /** Everyone whose name fits, best first. */
  async function candidatesFor(query: string, signal: AbortSignal): Promise<{ keys: string[]; incomplete?: string }> {
    const profiles = profilesOf(host);
    const follows = host.directory.follows();
    const known = union([host.admin() ?? host.pubkey, host.pubkey], [...follows]).slice(0, MAX_FOLLOWS);
    const filter = { kinds: [PROFILE], search: query, limit: MAX_FOUND };
    const accepts = (event: NostrEvent): boolean => fitOf(query, profileIn(event)) !== undefined;
    const [found, hasFollows] = await Promise.all([
      finder
        .find([{ filter, accepts }], signal)
        .catch((error): Found => ({ events: [], incomplete: messageOf(error) })),
      profiles.load(known, finder.readableOptions(signal)),
    ]);
    profiles.learn(found.events);
    const ranked = union(
      known,
      found.events.map(({ pubkey }) => pubkey),
    ).flatMap((key) => {
      const fit = fitOf(query, profiles.get(key));
      return fit === undefined ? [] : { key, fit, isStranger: !follows.has(key) && !isOurs(host, key) };
    });
    ranked.sort((a, b) => Number(a.isStranger) - Number(b.isStranger) || a.fit - b.fit);
    const gaps = found.incomplete?.replace(/ To go on, [^.]*\./, "");
    return {
      keys: ranked.map(({ key }) => key),
      incomplete: sentences(!hasFollows && "The profiles of some of the admin's follows could not be read.", gaps),
    };
  }

  return defineTool({
    name: "nostr_profile_search",
    description:
      "Find people by name, the admin's follows first. Anyone can take any name or claim any NIP-05 address: if several " +
      "fit, or the one is not followed, say so before you act.",
    group: "feed",
    effect: "none",
    reads: ["foreign"],
    timeoutMs: READING_TIMEOUT_MS,
    input: z.object({ query: z.string().trim().min(1).max(500) }),
    async run(input, call) {
      call.reads([]);
      refuseSecrets(input);
      // As in "@grace", "Hopper, Grace" or "Grace?".
      const query = input.query.replace(/^[@"“'\s]+(?=.)|(?<=.)["”'?\s]+$/g, "").replace(/(?<=.),\s+/g, " ");
      const { keys, incomplete } = isKey(query)
        ? { keys: [parsePerson(host, query).pubkey], incomplete: undefined }
        : await candidatesFor(query, call.signal);
      const mutes = mutesOf(host);
      const unmuted = keys.filter((key) => !mutes.hasPerson(key));
      const named = await namePeople(host, unmuted.slice(0, MAX_SHOWN), finder.readableOptions(call.signal));
      const all = [...named].map(([key, { handle, standing, namesake }]) => {
        const { name, display_name, about, nip05 } = profilesOf(host).get(key) ?? {};
        const plain = (text = ""): string | undefined => plainLine(text, ABOUT_LENGTH) || undefined;
        const names = {
          name: plain(display_name ?? name),
          username: display_name && name !== display_name ? plain(name) : undefined,
        };
        return {
          ...names,
          standing,
          namesake,
          handle,
          npub: npubEncode(key),
          claims_nip05: plain(nip05),
          about: plain(about),
        };
      });
      const people = all.slice(0, Math.max(1, countFitting(all, call.maxOutputBytes - FRAME_BYTES, jsonSize)));
      if ([...named.keys()].some((key) => !isOurs(host, key))) call.reads(["foreign"]);
      const left_out = sentences(
        unmuted.length > people.length && `At least ${unmuted.length - people.length} more fit. Give more of the name.`,
        keys.length > unmuted.length && `The admin's mute list hid ${plural(keys.length - unmuted.length, "profile")}.`,
      );
      return { people, left_out, incomplete };
    },
  });
}
