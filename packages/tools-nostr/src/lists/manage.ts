import { type CallContext, defineTool, type Tool } from "@didactyl/core";
import { type Host, withoutLineage } from "@didactyl/nostr";
import { byteLength, DidactylError } from "@didactyl/util";
import { isAddressableKind } from "nostr-tools/kinds";
import * as z from "zod";
import { describeTags } from "../shared/describe.ts";
import { countFitting, jsonSize } from "../shared/fit.ts";
import { LIST_KINDS } from "../shared/kinds.ts";
import { whyProtected } from "../shared/protected-kinds.ts";
import { HEX_ID } from "../shared/references.ts";
import { editOutcome } from "../shared/reports.ts";
import { refuseSecrets } from "../shared/text.ts";
import { editList, hiddenItemsOf, type Items, itemsSchema, type ListEdit, normalItem } from "./items.ts";

/** Lists of relays. Changing one steers where other clients with this key connect, so it counts as `control`. */
const RELAY_KINDS = [10006, 10007, 10009, 10012, 30002];
const LIST_NAMES: Record<number, string> = {
  10000: "mute list",
  10001: "pinned posts",
  10003: "bookmarks",
  10015: "interests",
  30000: "set of people",
  30003: "set of bookmarks",
};
const MAX_EDIT_BYTES = 20_000;
/** Common relays refuse an event of 64 KiB. */
const MAX_LIST_BYTES = 64_000;
/** Kept free for the fields around the items. */
const FRAME_BYTES = 300;

const input = z.object({
  kind: z.int().describe("10000 mutes, 10001 pins, 10003 bookmarks, 10015 interests; sets: 30000 people, 30003 posts"),
  d: z.string().trim().max(200).optional().describe("A set's name"),
  add: itemsSchema.optional().describe('Tags, such as [["p","npub1…"],["e","nevent1…"],["t","art"],["word","spam"]]'),
  remove: itemsSchema.optional(),
  private: z.boolean().optional().describe("Encrypt what is added"),
});

type Address = { kind: number; d: string };

const bad = (why: string): DidactylError => new DidactylError("bad_list", `Nothing was changed: ${why}`);

function requestOf(host: Host, given: z.output<typeof input>): { address: Address; edit?: ListEdit } {
  const { kind, d = "", add = [], remove = [] } = given;
  if (!LIST_KINDS.includes(kind)) {
    throw bad(`kind ${kind} ${whyProtected(kind) ?? `is not one of the lists ${LIST_KINDS.join(", ")}.`}`);
  }
  if (isAddressableKind(kind) && !d) throw bad(`kind ${kind} is a set. Give its name as d.`);
  if (!isAddressableKind(kind) && d) throw bad(`there is one list of kind ${kind}. Leave d out, or use a set's kind.`);
  if (byteLength(JSON.stringify(given)) > MAX_EDIT_BYTES) throw bad(`that is over ${MAX_EDIT_BYTES} bytes. Split it.`);
  refuseSecrets(given);
  const normal = (items: Items): Items => items.map((item) => normalItem(host, item));
  const edit = { add: normal(add), remove: normal(remove), hidden: given.private ?? false };
  return { address: { kind, d }, ...(add.length + remove.length > 0 && { edit }) };
}

/** The newest items that fit. */
function newest(items: Items, maxBytes: number): Items {
  return items.slice(items.length - countFitting(items.toReversed(), maxBytes, jsonSize));
}

/** Shows and edits the agent's NIP-51 lists. Public items are tags, and private ones are encrypted in the content. */
export function listTool(host: Host): Tool {
  async function show(address: Address, call: CallContext): Promise<object> {
    const event = await host.store.read(address, { mergeLater: false });
    const open = withoutLineage(event?.tags ?? []).filter(([name]) => name !== "d");
    const hidden = await hiddenItemsOf(host, event);
    const room = (call.maxOutputBytes - FRAME_BYTES) / (open.length > 0 && hidden?.length ? 2 : 1);
    const brief = (items: Items): Items => items.map((item) => item.slice(0, 2));
    const [items, private_items] = [newest(brief(open), room), newest(brief(hidden ?? []), room)];
    // Anything but a hex key or id was probably copied from someone else's text, so it counts as foreign.
    if (private_items.length > 0) call.reads(["foreign", "private"]);
    else if (items.some(([name = "", value = ""]) => !/^[pe]$/.test(name) || !HEX_ID.test(value))) {
      call.reads(["foreign"]);
    }
    const older = open.length + (hidden?.length ?? 0) - items.length - private_items.length;
    const note = hidden ? undefined : "Its private part cannot be read.";
    return { items, private_items, older_not_shown: older || undefined, note };
  }

  return defineTool({
    name: "nostr_list_manage",
    description: "Add to or remove from one of your lists (NIP-51). With neither, show it.",
    reads: ["foreign", "private"],
    input,
    effect(given) {
      if (!requestOf(host, given).edit) return { effect: "none" };
      return { effect: RELAY_KINDS.includes(given.kind) ? "control" : "send" };
    },
    describe(given) {
      const { add = [], remove = [] } = requestOf(host, given).edit ?? {};
      const name = LIST_NAMES[given.kind];
      return {
        summary: `change my ${name ?? "list"}`,
        arguments: {
          kind: name ? [] : "List kind",
          d: "List name",
          add: describeTags(given.private ? "Add in private" : "Add in public", add),
          remove: describeTags("Remove", remove),
          private: [],
        },
      };
    },
    async run(given, call) {
      call.reads([]);
      const { address, edit } = requestOf(host, given);
      if (!edit) return show(address, call);
      const written = await host.store.edit(address, async (current) => {
        const body = await editList(host, current, edit);
        if (edit.add.length > 0 && body && byteLength(JSON.stringify(body)) > MAX_LIST_BYTES) {
          throw bad(`the list would be over ${MAX_LIST_BYTES} bytes, which relays refuse. Remove some items first.`);
        }
        return body;
      });
      return editOutcome(host, written);
    },
  });
}
