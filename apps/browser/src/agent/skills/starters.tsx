import type { VNode } from "preact";
import { useState } from "preact/hooks";
import * as z from "zod";
import { Button } from "../../ui/button.tsx";
import { Card } from "../../ui/card.tsx";
import { Field } from "../../ui/field.tsx";
import { useAction } from "../../ui/use-action.tsx";
import { useLoaded } from "../../ui/use-loaded.ts";
import { Form } from "../form.tsx";
import { readTool } from "../read-tool.ts";
import { callTool } from "../requests.ts";
import type { View } from "../view.ts";

const starterSchema = z.object({ name: z.string(), d: z.string(), description: z.string() });
const listSchema = z.object({ starters: z.array(starterSchema) });
type Starter = z.output<typeof starterSchema>;

function StarterRow({ agent, name, d, description }: Starter & Pick<View, "agent">): VNode {
  const [words, setWords] = useState("");
  const { busy, report, run } = useAction();
  const adopt = (): Promise<object> => callTool(agent, "skill_starter", { name, words });
  return (
    <li class="stack">
      <div class="row">
        <span class="grow">
          <b>{d}</b> {description}
        </span>
        {name !== "alert" && (
          <Button
            aria-label={`Switch on ${d}`}
            aria-disabled={busy}
            onClick={() => run(async () => void (await adopt()))}
          >
            Switch on
          </Button>
        )}
      </div>
      {name === "alert" && (
        <Form inline submit="Alert me" act={async () => void (await adopt())}>
          <Field label="Alert words, with commas between them" value={words} onValue={setWords} />
        </Form>
      )}
      {report}
    </li>
  );
}

/** The ready-made skills that the agent does not have yet. An agent of an earlier release offers none. */
export function Starters({ agent }: View): VNode | null {
  const { value } = useLoaded(() => readTool(agent, "skill_starter", {}, listSchema), [agent]);
  const offered = value?.starters.filter(({ d }) => !agent.skills().some((skill) => skill.d === d)) ?? [];
  if (offered.length === 0) return null;
  return (
    <Card title="Ready-made skills">
      <ul class="list ruled">
        {offered.map((starter) => (
          <StarterRow key={starter.name} agent={agent} {...starter} />
        ))}
      </ul>
    </Card>
  );
}
