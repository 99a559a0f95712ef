import { parsePublicKey } from "@didactyl/signer-interface";
import { npubEncode } from "nostr-tools/nip19";
import * as z from "zod";
import { Field } from "../../ui/field.tsx";
import { useFields } from "../fields.tsx";
import type { View } from "../view.ts";
import type { FormPart } from "./model.tsx";

const namedSchema = z.object({ profile: z.object({ name: z.string() }) });

export function useAdminPart(view: View, form = "first-run"): FormPart {
  const { session, agent, status } = view;
  const { values, bind, save } = useFields(view, `${form} admin`, {
    npub: status.admin ? npubEncode(status.admin) : "",
  });

  function key(): string {
    const pubkey = parsePublicKey(values.npub);
    if (pubkey === status.pubkey) throw new Error("That is the agent’s own npub. Give yours.");
    return pubkey;
  }

  return {
    save,
    change: () => ({ admin: { pubkey: key() } }),
    async test() {
      const name = namedSchema.safeParse(await agent.call("nostr_profile_get", { pubkey: key() })).data?.profile.name;
      return name ? `That key’s profile is named “${name}”.` : "The key is well formed. No name for it was found.";
    },
    fields: (
      <Field
        label="Admin’s npub"
        required
        placeholder="npub1…"
        hint={
          session.remote?.by === "nostr"
            ? "The agent takes orders from this key only. Saving another one shuts you out."
            : "Your own public key. The agent takes orders from this key only."
        }
        {...bind("npub")}
      />
    ),
  };
}
