import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { Card } from "../ui/card.tsx";
import { Empty } from "../ui/empty.tsx";
import { Field } from "../ui/field.tsx";
import { ConfirmButton } from "./confirm-button.tsx";
import { Form, useFields } from "./form.tsx";
import { Provenance, useListing } from "./listing.tsx";
import { Page } from "./page.tsx";
import type { View } from "./view.ts";

export function MemoryView({ agent }: View): VNode {
  const { values, bind, set } = useFields({ content: "", words: "" });
  const [query, setQuery] = useState<string>();
  const { entries, footer, change } = useListing(agent, "memory_recall", query);
  async function save(): Promise<void> {
    await change("memory_save", { content: values.content });
    set({ content: "" });
  }
  return (
    <Page title="Memory" lead="What the agent remembers. It is kept on the relays, encrypted to its own key.">
      <Card>
        <Form inline submit="Remember" act={save}>
          <Field label="New memory" required {...bind("content")} />
        </Form>
      </Card>
      <Card>
        {(query || Boolean(entries?.length)) && (
          <Form inline submit="Search" act={async () => setQuery(values.words.trim() || undefined)}>
            <Field label="Search memory" type="search" {...bind("words")} />
          </Form>
        )}
        {entries?.length === 0 && (
          <Empty title={query ? "Nothing matches" : "Nothing remembered yet"}>
            {query
              ? "Search knows no synonyms, so try another word."
              : "Add a fact above, or tell the agent in the chat."}
          </Empty>
        )}
        <ul class="list ruled">
          {entries?.map((entry) => (
            <li key={entry.id} class="row">
              <div class="grow">
                <p class="plain">{entry.text}</p>
                <Provenance entry={entry} />
              </div>
              <ConfirmButton
                quiet
                label="Forget"
                what={entry.text}
                act={() => change("memory_forget", { id: entry.id })}
              />
            </li>
          ))}
        </ul>
        {footer}
      </Card>
    </Page>
  );
}
