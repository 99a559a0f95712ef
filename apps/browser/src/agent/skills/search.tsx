import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import * as z from "zod";
import { Button } from "../../ui/button.tsx";
import { Card } from "../../ui/card.tsx";
import { Field } from "../../ui/field.tsx";
import { useAction } from "../../ui/use-action.tsx";
import { checkedText } from "../fields.tsx";
import { Form } from "../form.tsx";
import { readTool } from "../read-tool.ts";
import { callTool } from "../requests.ts";
import type { View } from "../view.ts";
import { Author, useNames } from "./author.tsx";
import { SkillFacts } from "./facts.tsx";
import { type Hit, hitSchema, readSkill, type SkillVersion } from "./public-skill.ts";

const MAX_QUERY_LENGTH = 200;
const resultSchema = z.object({ skills: z.array(hitSchema), incomplete: z.string().optional() });

function Found({ agent, hit, author }: { agent: View["agent"]; hit: Hit; author: ComponentChildren }): VNode {
  const [shown, setShown] = useState<SkillVersion>();
  const { busy, report, run } = useAction();
  const adopted = agent.skills().some((skill) => skill.address === hit.address && skill.adopted);
  const read = (): Promise<void> => run(async () => setShown(await readSkill(agent, hit)));
  // Naming the version makes sure that what is adopted is what was shown.
  const adopt = ({ id: version }: SkillVersion): Promise<unknown> =>
    callTool(agent, "skill_adopt", { skill: hit.address, version }).finally(() => setShown(undefined));
  return (
    <li class="skill">
      <div class="row">
        <b class="grow">{hit.d}</b>
        {adopted && <span class="badge">adopted</span>}
        <Button
          aria-expanded={Boolean(shown)}
          aria-disabled={busy}
          onClick={() => (shown ? setShown(undefined) : read())}
        >
          Review<span class="unseen"> {hit.d}</span>
        </Button>
      </div>
      <p>{hit.description}</p>
      <p class="muted small">
        {author} · adopted by {hit.adoptions} of the admin’s follows
      </p>
      {shown && (
        <div class="question stack">
          <p>
            {shown.triggers.length > 0
              ? "The agent will follow this text, and may call these tools without you."
              : shown.offered
                ? `The agent is told “${shown.description}” in every conversation, and follows this text when that fits.`
                : `It has no trigger, so the agent will follow this text only where a skill includes it as {{${hit.d}}}.`}{" "}
            It keeps this version.
          </p>
          <SkillFacts {...shown} />
          <pre>{shown.content}</pre>
          <div>
            <Button kind="primary" disabled={busy} onClick={() => run(() => adopt(shown))}>
              Adopt this version
            </Button>
          </div>
        </div>
      )}
      {report}
    </li>
  );
}

export function Search(view: View): VNode {
  const { agent } = view;
  const [query, setQuery] = useState("");
  const [hits, setHits] = useState<Hit[]>([]);
  const names = useNames(
    view,
    hits.map(({ author }) => author),
  );
  async function search(): Promise<string | undefined> {
    const input = { query: query.trim() && checkedText(query, MAX_QUERY_LENGTH), limit: 30 };
    const { skills, incomplete } = await readTool(agent, "skill_search", input, resultSchema);
    setHits(skills);
    return incomplete ?? (skills.length === 0 ? "No public skill on your relays matches." : undefined);
  }
  return (
    <Card title="Find public skills">
      <Form inline submit="Search" act={search}>
        <Field label="Words to look for" type="search" value={query} onValue={setQuery} />
      </Form>
      {hits.length > 0 && (
        <ul class="list ruled">
          {hits.map((hit) => (
            <Found
              key={hit.address}
              agent={agent}
              hit={hit}
              author={<Author view={view} pubkey={hit.author} names={names} />}
            />
          ))}
        </ul>
      )}
    </Card>
  );
}
