import type { SkillState } from "@didactyl/agent";
import type { VNode } from "preact";
import { Button } from "../../ui/button.tsx";
import { Field } from "../../ui/field.tsx";

type Triggers = SkillState["triggers"];

const KINDS: Record<string, { label: string; hint: string }> = {
  cron: { label: "Schedule", hint: "0 8 * * * is every day at 8:00." },
  dm: { label: "Direct message", hint: 'Such as {"from": "admin", "prefix": "spell:"}' },
  "nostr-subscription": { label: "Nostr event", hint: 'Such as {"kinds": [1], "#p": ["me"]}' },
  chain: { label: "After another skill", hint: "That skill’s name." },
  at: { label: "Once", hint: "Such as 2030-01-31T08:00:00Z" },
  webhook: { label: "Webhook", hint: "Only the daemon can receive one." },
};
const LABELS = Object.fromEntries(Object.entries(KINDS).map(([kind, { label }]) => [kind, label]));

export function TriggerFields({ triggers, onChange }: { triggers: Triggers; onChange(next: Triggers): void }): VNode {
  return (
    <>
      {triggers.map(({ trigger, filter }, index) => (
        <div key={index} class="columns">
          <Field
            label="Trigger"
            value={trigger}
            options={{ ...LABELS, "": "Remove this trigger" }}
            onValue={(kind) =>
              onChange(kind ? triggers.with(index, { trigger: kind, filter }) : triggers.toSpliced(index, 1))
            }
          />
          <Field
            label="Filter"
            value={filter}
            hint={KINDS[trigger]?.hint}
            onValue={(text) => onChange(triggers.with(index, { trigger, filter: text }))}
          />
        </div>
      ))}
      <div>
        <Button onClick={() => onChange([...triggers, { trigger: "cron", filter: "" }])}>Add a trigger</Button>
      </div>
    </>
  );
}
