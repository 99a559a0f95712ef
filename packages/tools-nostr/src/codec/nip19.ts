import { defineTool, type Tool } from "@didactyl/core";
import { type Host, parseRelayUrl } from "@didactyl/nostr";
import { bareIdentifier, decodeNip19, parseSecretKey } from "@didactyl/signer-interface";
import { byteLength, DidactylError } from "@didactyl/util";
import { isAddressableKind, isReplaceableKind } from "nostr-tools/kinds";
import { naddrEncode, neventEncode, noteEncode, nprofileEncode, npubEncode } from "nostr-tools/nip19";
import { getPublicKey } from "nostr-tools/pure";
import * as z from "zod";
import { isOurs } from "../lookup/visibility.ts";
import { HEX_ID, parseEventReference, parsePerson } from "../shared/references.ts";
import { refuseSecrets } from "../shared/text.ts";

/** Text inside a NIP-19 identifier, which has a single byte for each value's length. */
const tlvText = z.string().refine((text) => byteLength(text) <= 240, "is over 240 bytes");

const encodeInput = z.object({
  type: z.enum(["npub", "nprofile", "note", "nevent", "naddr"]),
  pubkey: z.string().optional().describe("The person, or the event's author"),
  id: z.string().optional().describe("For note and nevent"),
  kind: z.int().min(0).max(65_535).optional(),
  d: tlvText.optional().describe("For naddr"),
  relays: z.array(tlvText).max(3).optional(),
});

const bad = (message: string): DidactylError => new DidactylError("bad_identifier", message);

/** Throws for a secret key. In hex one looks like any key or id, so only the agent's and the admin's are recognized. */
function refuseSecretKey(host: Host, text = ""): void {
  const bare = bareIdentifier(text);
  if (/(^|[^a-z0-9])(nsec|ncryptsec)1/.test(bare) || (HEX_ID.test(bare) && isOurSecret(host, bare))) {
    throw new DidactylError("secret_key", "That is a secret key, which this does not convert. Keep it private.");
  }
}

function isOurSecret(host: Host, hex: string): boolean {
  try {
    return isOurs(host, getPublicKey(parseSecretKey(hex)));
  } catch {
    return false;
  }
}

function encode(host: Host, input: z.output<typeof encodeInput>): string {
  const { type, kind, d = "" } = input;
  for (const text of [input.pubkey, input.id, d]) refuseSecretKey(host, text);
  refuseSecrets(input);
  const pubkey = input.pubkey ? parsePerson(host, input.pubkey).pubkey : undefined;
  const relays = input.relays?.map(parseRelayUrl);
  if (relays?.some((url) => !tlvText.safeParse(url).success)) throw bad("A relay's address is over 240 bytes.");
  if (type === "note" || type === "nevent") {
    const event = input.id ? parseEventReference(input.id) : undefined;
    if (!event || !("id" in event)) throw bad(`For ${type}, give the event's id.`);
    const { id, author } = event;
    return type === "note" ? noteEncode(id) : neventEncode({ id, author: pubkey ?? author, kind, relays });
  }
  if (!pubkey) throw bad(`For ${type}, give pubkey.`);
  if (type !== "naddr") return type === "npub" ? npubEncode(pubkey) : nprofileEncode({ pubkey, relays });
  if (kind === undefined || !(isAddressableKind(kind) || isReplaceableKind(kind))) {
    throw bad("For naddr, give the kind of a replaceable event, such as 30023.");
  }
  return naddrEncode({ pubkey, kind, identifier: d, relays });
}

interface Decoded {
  type: string;
  pubkey?: string;
  id?: string;
  kind?: number;
  d?: string;
  relays?: string[];
}

function decode(host: Host, text: string): Decoded {
  refuseSecretKey(host, text);
  const decoded = decodeNip19(text);
  switch (decoded?.type) {
    case "npub":
    case "note":
      if (!HEX_ID.test(decoded.data)) break;
      return { type: decoded.type, [decoded.type === "npub" ? "pubkey" : "id"]: decoded.data };
    case "nprofile":
      return { type: decoded.type, ...decoded.data };
    case "nevent": {
      const { author, ...rest } = decoded.data;
      return { type: decoded.type, pubkey: author, ...rest };
    }
    case "naddr": {
      const { identifier, ...rest } = decoded.data;
      return { type: decoded.type, d: identifier, ...rest };
    }
  }
  throw bad(
    HEX_ID.test(bareIdentifier(text))
      ? "That is hex already. For the other direction, use nostr_encode."
      : "That is not a whole npub, nprofile, note, nevent or naddr. Copy it again.",
  );
}

export function nip19Tools(host: Host): Tool[] {
  return [
    defineTool({
      name: "nostr_encode",
      oftenReadOnly: true,
      description: "Make a NIP-19 identifier from hex.",
      reads: [],
      input: encodeInput,
      // The gate trusts an identifier that came in a tool's result, so this tool could be used to hide an address from
      // it. It is therefore shown the relays that go into the identifier, and any `d` that a later look-up would send
      // to other people's relays.
      effect(input) {
        encode(host, input);
        const { type, pubkey = "", d, relays = [] } = input;
        const unknown = relays.filter((url) => !host.directory.searched().includes(parseRelayUrl(url)));
        const travels =
          type === "naddr" && d && (unknown.length > 0 || !isOurs(host, parsePerson(host, pubkey).pubkey));
        return { effect: "none", reaches: travels ? [...unknown, d] : unknown };
      },
      describe: () => ({
        summary: "make a link that a later look-up could follow",
        arguments: { type: "Type", relays: "Relays", d: "Name" },
      }),
      run: (input) => ({ [input.type]: encode(host, input) }),
    }),
    defineTool({
      name: "nostr_decode",
      description: "Read an npub, nprofile, note, nevent or naddr into hex and its other parts.",
      effect: "none",
      reads: ["foreign"],
      input: z.object({ identifier: z.string().max(5000) }),
      run({ identifier }, call) {
        call.reads([]);
        const decoded = decode(host, identifier);
        refuseSecrets(decoded);
        if (decoded.d || decoded.relays?.length) call.reads(["foreign"]);
        return decoded;
      },
    }),
  ];
}
