import { parseHttpUrl } from "@didactyl/agent/settings";
import type { VNode } from "preact";
import { Card } from "../../ui/card.tsx";
import { Field } from "../../ui/field.tsx";
import { ConfirmButton } from "../confirm-button.tsx";
import { Form, useFields } from "../form.tsx";
import type { View } from "../view.ts";

const BLANK = { name: "", url: "", key: "" };

export function Providers({ agent }: View): VNode {
  const { providers = {}, fallback = [] } = agent.settings().llm ?? {};
  const { values, bind, set } = useFields({ ...BLANK, fallback: fallback.join(", ") });

  async function add(): Promise<void> {
    const name = values.name.trim();
    if (!/^[\w.-]+$/.test(name)) throw new Error("A provider’s name is one word, such as backup.");
    const provider = { base_url: parseHttpUrl(values.url), api_key: values.key.trim() || undefined };
    await agent.configure({ llm: { providers: { ...providers, [name]: provider } } });
    set(BLANK);
  }

  function remove(name: string): Promise<void> {
    const { [name]: _, ...others } = providers;
    return agent.configure({ llm: { providers: others } });
  }

  async function saveFallback(): Promise<string> {
    await agent.configure({ llm: { fallback: values.fallback.match(/[^\s,]+/g) } });
    return "Saved.";
  }

  return (
    <Card title="Further providers">
      <p class="muted">A skill or a fallback names a model of theirs as provider/model.</p>
      <ul class="list ruled">
        {Object.entries(providers).map(([name, { base_url }]) => (
          <li key={name} class="row">
            <b>{name}</b>
            <span class="grow muted">{base_url}</span>
            <ConfirmButton quiet label="Remove" what={name} act={() => remove(name)} />
          </li>
        ))}
      </ul>
      <details>
        <summary>Add a provider</summary>
        <Form submit="Add provider" act={add}>
          <div class="columns">
            <Field label="Its name" required {...bind("name")} />
            <Field label="Its address" required placeholder="https://host/v1" {...bind("url")} />
            <Field label="Its API key" type="password" {...bind("key")} />
          </div>
        </Form>
      </details>
      <Form inline submit="Save" act={saveFallback}>
        <Field label="Models to try when the first fails" {...bind("fallback")} />
      </Form>
    </Card>
  );
}
