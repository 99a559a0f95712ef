import { npubEncode } from "nostr-tools/nip19";
import type { VNode } from "preact";
import { Card } from "../../ui/card.tsx";
import { Field } from "../../ui/field.tsx";
import { useFields } from "../fields.tsx";
import { Form } from "../form.tsx";
import type { View } from "../view.ts";
import { checkSettings, saveSettings } from "./saving.tsx";

const CONTACTS = { ignore: "Are ignored", chat: "May chat, with tools that read nothing private" };

export function Contacts(view: View): VNode {
  const { agent } = view;
  const stored = agent.settings().security ?? {};
  const fields = useFields(view, "contacts", {
    wot: stored.wot ?? "ignore",
    reply: stored.stranger_reply ?? "",
    peers: stored.peers?.map(npubEncode).join("\n") ?? "",
  });
  const { values, bind } = fields;
  function save(): Promise<unknown> {
    const wot = values.wot === "chat" ? "chat" : "ignore";
    const peers = values.peers.match(/[^\s,]+/g);
    checkSettings({ security: { peers: peers ?? [] } });
    return saveSettings(agent, fields, { security: { wot, peers, stranger_reply: values.reply.trim() || null } });
  }
  return (
    <Card title="Contacts">
      <Form submit="Save" act={save}>
        <Field label="People whom the admin follows" options={CONTACTS} {...bind("wot")} />
        <Field label="Reply to strangers" hint="Sent once a day at most. Empty means silence." {...bind("reply")} />
        <Field label="Other agents" rows={2} hint="Their npubs, one a line." {...bind("peers")} />
      </Form>
    </Card>
  );
}

/** Takes 50000, 50,000, 50.000 and 50 000 alike. Null if empty. */
function wholeNumber(typed: string, label: string): number | null {
  const text = typed.trim();
  if (!/^(\d*|\d{1,3}([\s,._']\d{3})+)$/.test(text)) throw new Error(`${label}: give a whole number, such as 50000.`);
  const number = Number(text.replace(/\D/g, ""));
  if (!Number.isSafeInteger(number)) throw new Error(`${label}: that number is too large.`);
  return text ? number : null;
}

/** Takes 2.50, 2,50 and $2.50 alike. Null if empty. */
function dollars(typed: string): number | null {
  const text = typed.replace(/\$|usd/gi, "").trim();
  if (!/^\d{0,12}([.,]\d{1,2})?$/.test(text))
    throw new Error("Dollars: give an amount such as 2.50, with no thousands separator.");
  return text ? Number(text.replace(",", ".")) : null;
}

export function Budget(view: View): VNode {
  const { agent, status } = view;
  const { budget, timezone } = agent.settings();
  const fields = useFields(view, "budget", {
    tokens: String(budget?.daily_tokens ?? ""),
    usd: String(budget?.daily_usd ?? ""),
    sats: String(budget?.daily_sats ?? ""),
    timezone: timezone ?? "",
  });
  const { values, bind } = fields;
  function save(): Promise<unknown> {
    const zone = values.timezone.trim() || undefined;
    checkSettings({ timezone: zone });
    return saveSettings(agent, fields, {
      budget: {
        daily_tokens: wholeNumber(values.tokens, "Tokens"),
        daily_usd: dollars(values.usd),
        daily_sats: wholeNumber(values.sats, "Sats"),
      },
      timezone: zone ?? null,
    });
  }
  return (
    <Card title="Budget">
      <Form submit="Save" act={save}>
        <div class="columns">
          <Field label="Tokens a day" hint="Empty means the default." {...bind("tokens")} />
          <Field label="Dollars a day" hint="Counts where the model’s price is known." {...bind("usd")} />
          <Field label="Sats a day" hint="Past this, the agent asks first." {...bind("sats")} />
          <Field label="Time zone" hint="For days and schedules." placeholder={status.timezone} {...bind("timezone")} />
        </div>
      </Form>
    </Card>
  );
}
