import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { Card } from "../ui/card.tsx";
import { Empty } from "../ui/empty.tsx";
import { Field } from "../ui/field.tsx";
import { AddForm } from "./add-form.tsx";
import { ConfirmButton } from "./confirm-button.tsx";
import { checkedText } from "./fields.tsx";
import { Form } from "./form.tsx";
import { Provenance, useListing } from "./listing.tsx";
import { Page } from "./page.tsx";
import type { View } from "./view.ts";

const MAX_MEMORY_LENGTH = 4000;
const MAX_QUERY_LENGTH = 1000;

export function MemoryView(view: View): VNode {
  const [words, setWords] = useState("");
  const [query, setQuery] = useState<string>();
  const { entries, isLoading, footer, change } = useListing(view, "memory_recall", query);
  function type(text: string): void {
    setWords(text);
    if (!text.trim()) setQuery(undefined);
  }
  const search = async (): Promise<void> => setQuery(words.trim() ? checkedText(words, MAX_QUERY_LENGTH) : undefined);
  return (
    <Page title="Memory" lead="What the agent remembers. It is kept on the relays, encrypted to its own key.">
      <Card>
        <AddForm
          view={view}
          label="New memory"
          submit="Remember"
          maxLength={MAX_MEMORY_LENGTH}
          add={(content) => change("memory_save", { content })}
        />
      </Card>
      <Card>
        {(query || (entries && isLoading) || Boolean(entries?.length)) && (
          <Form inline submit="Search" act={search}>
            <Field label="Search memory" type="search" value={words} onValue={type} />
          </Form>
        )}
        {entries?.length === 0 && !isLoading && (
          <Empty title={query ? "Nothing matches" : "Nothing remembered yet"}>
            {query
              ? "Search knows no synonyms, so try another word."
              : "Add a fact above, or tell the agent in the chat."}
          </Empty>
        )}
        <ul class="list ruled">
          {entries?.map((entry) => (
            <li key={entry.id} class="row entry">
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
