import { parseHttpUrl } from "@didactyl/agent/settings";
import type { VNode } from "preact";
import { Card } from "../../ui/card.tsx";
import { Field } from "../../ui/field.tsx";
import { ConfirmButton } from "../confirm-button.tsx";
import { useFields } from "../fields.tsx";
import { Form } from "../form.tsx";
import type { View } from "../view.ts";
import { checkSettings, saveSettings } from "./saving.tsx";

export function Providers(view: View): VNode {
  const { agent } = view;
  const { llm = {} } = agent.settings();
  const { providers = {}, fallback = [] } = llm;
  const added = useFields(view, "provider", { name: "", url: "", key: "" });
  const fallbacks = useFields(view, "fallback", { names: fallback.join(", ") });

  async function add(): Promise<void> {
    const { values } = added;
    const name = values.name.trim();
    if (!/^[\w.-]+$/.test(name)) throw new Error("A provider’s name is one word, such as backup.");
    if (name.toLowerCase() === llm.provider?.toLowerCase())
      throw new Error(`${name} is the main provider, which is set above. Choose another name.`);
    const provider = { base_url: parseHttpUrl(values.url), api_key: values.key.trim() || undefined };
    checkSettings({ llm: provider });
    await added.save(() => agent.configure({ llm: { providers: { ...providers, [name]: provider } } }));
  }

  function remove(name: string): Promise<void> {
    const { [name]: _, ...others } = providers;
    return agent.configure({ llm: { providers: others } });
  }

  const saveFallback = (): Promise<unknown> =>
    saveSettings(agent, fallbacks, { llm: { fallback: fallbacks.values.names.match(/[^\s,]+/g) } });

  return (
    <Card title="Further providers">
      <p class="muted">A skill or a fallback names a model of theirs as provider/model.</p>
      <ul class="list ruled">
        {Object.entries(providers).map(([name, { base_url }]) => (
          <li key={name} class="row entry">
            <p class="grow">
              <b>{name}</b> <span class="muted">{base_url}</span>
            </p>
            <ConfirmButton quiet label="Remove" what={name} act={() => remove(name)} />
          </li>
        ))}
      </ul>
      <details>
        <summary>Add a provider</summary>
        <Form submit="Add provider" act={add}>
          <div class="columns">
            <Field label="Its name" required {...added.bind("name")} />
            <Field label="Its address" required placeholder="https://host/v1" {...added.bind("url")} />
            <Field label="Its API key" type="password" {...added.bind("key")} />
          </div>
        </Form>
      </details>
      <Form inline submit="Save" act={saveFallback}>
        <Field label="Models to try when the first fails" {...fallbacks.bind("names")} />
      </Form>
    </Card>
  );
}
