import { parseJson } from "@didactyl/util";
import type { VNode } from "preact";
import * as z from "zod";
import { Button } from "../../ui/button.tsx";
import { Field } from "../../ui/field.tsx";

const triggersSchema = z.array(z.object({ trigger: z.string(), filter: z.string() }));
type Trigger = z.output<typeof triggersSchema>[number];

/** The editor holds a skill's triggers as one field of JSON. */
export const parseTriggers = (text: string): Trigger[] => triggersSchema.parse(parseJson(text));

const KINDS: Record<string, { name: string; field?: { label: string; hint: string } }> = {
  dm: { name: "Direct message" },
  cron: {
    name: "Schedule",
    field: { label: "Schedule", hint: "0 8 * * * is every day at 8:00. Or write: every 90 minutes." },
  },
  "nostr-subscription": {
    name: "Nostr event",
    field: { label: "Filter", hint: 'Such as {"authors": ["admin_follows"], "search": "ecash"}' },
  },
  chain: { name: "After another skill", field: { label: "That skill’s name", hint: "Its result is the input." } },
  at: { name: "Once", field: { label: "Time", hint: "Such as 2030-01-31T08:00:00Z" } },
  webhook: { name: "Webhook (daemon only)" },
};
const NAMES = Object.fromEntries(Object.entries(KINDS).map(([kind, { name }]) => [kind, name]));
const SENDERS = { admin: "The admin", wot: "Contacts", peer: "Other agents" };

const dmSchema = z
  .object({ from: z.string().trim().toLowerCase().default("admin"), prefix: z.string().default("") })
  .catch({ from: "admin", prefix: "" });

function FilterFields({ trigger, filter, onFilter }: Trigger & { onFilter(filter: string): void }): VNode | null {
  const field = KINDS[trigger]?.field;
  if (field) return <Field {...field} value={filter} onValue={onFilter} />;
  if (trigger !== "dm") return null;
  const dm = dmSchema.parse(parseJson(filter));
  const set = (from: string, prefix: string): void => onFilter(JSON.stringify({ from, prefix: prefix || undefined }));
  return (
    <>
      <Field label="From" options={SENDERS} value={dm.from} onValue={(from) => set(from, dm.prefix)} />
      <Field
        label="That begins with"
        hint="Empty means every message."
        value={dm.prefix}
        onValue={(prefix) => set(dm.from, prefix)}
      />
    </>
  );
}

export function TriggerFields(props: { value: string; onValue(value: string): void; notice?: VNode }): VNode {
  const triggers = parseTriggers(props.value);
  const set = (next: Trigger[]): void => props.onValue(JSON.stringify(next));
  return (
    <>
      {triggers.map(({ trigger, filter }, index) => (
        <div key={index} class="columns">
          <Field
            label="Trigger"
            value={trigger}
            options={{ ...NAMES, "": "Remove this trigger" }}
            onValue={(kind) =>
              set(kind ? triggers.with(index, { trigger: kind, filter: "" }) : triggers.toSpliced(index, 1))
            }
          />
          <FilterFields
            trigger={trigger}
            filter={filter}
            onFilter={(text) => set(triggers.with(index, { trigger, filter: text }))}
          />
        </div>
      ))}
      {props.notice}
      <div>
        <Button onClick={() => set([...triggers, { trigger: "cron", filter: "" }])}>Add a trigger</Button>
      </div>
    </>
  );
}
