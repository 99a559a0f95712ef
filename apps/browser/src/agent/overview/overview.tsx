import type { Firing } from "@didactyl/agent";
import { skillsInUse } from "@didactyl/skills";
import { plural } from "@didactyl/util";
import { npubEncode } from "nostr-tools/nip19";
import type { ComponentChildren, VNode } from "preact";
import { Time } from "../../ui/time.tsx";
import { SkillRow } from "../skills/skill-row.tsx";
import type { View } from "../view.ts";
import { Identity } from "./identity.tsx";
import { RelayRow } from "./relay-row.tsx";

const FIRINGS_SHOWN = 5;

function Part({ title, children }: { title: string; children: ComponentChildren }): VNode {
  return (
    <section aria-label={title}>
      <h2>{title}</h2>
      {children}
    </section>
  );
}

function Firings({ firings }: { firings: Firing[] }): VNode {
  return (
    <ul class="list">
      {firings.map(({ id, at, skill, trigger, late, status, detail, count = 1 }) => (
        <li key={id}>
          <p class="row">
            <b class="grow">{skill}</b>
            <span class={status === "answered" ? "badge" : "badge warn"}>{status}</span>
          </p>
          <p class="muted small">
            <Time at={at} /> ·{" "}
            {[trigger, late && "late", count > 1 && `${count} times`, detail].filter(Boolean).join(" · ")}
          </p>
        </li>
      ))}
    </ul>
  );
}

/** The right column. */
export function Overview(view: View): VNode {
  const { agent, status } = view;
  const skills = agent.skills();
  const adopted = skills.filter((skill) => skill.adopted);
  const triggers = adopted.flatMap((skill) => skill.triggers);
  const [next] = adopted
    .flatMap(({ d, paused, nextFiring: at }) => (at && !paused ? { d, at } : []))
    .sort((a, b) => a.at - b.at);
  const firings = agent.firings().toReversed();
  return (
    <aside class="overview" aria-label="The agent">
      <Part title="Keys">
        <ul class="list">
          <Identity whose="Agent" npub={status.npub} />
          {status.admin ? <Identity whose="Admin" npub={npubEncode(status.admin)} /> : <li>No admin is known.</li>}
        </ul>
      </Part>
      <Part title="Relays">
        <ul class="list">
          {status.relays.map((relay) => (
            <RelayRow key={relay.url} relay={relay} />
          ))}
        </ul>
      </Part>
      <Part title="Skills">
        <p class="muted small">
          {plural(skillsInUse(adopted).length, "skill")} in force, {plural(triggers.length, "trigger")}.
          {next && (
            <>
              <br />
              Next: {next.d}, <Time at={next.at} />.
            </>
          )}
        </p>
        <ul class="list">
          {skills.map((skill) => (
            <SkillRow key={skill.address} view={view} skill={skill} />
          ))}
        </ul>
      </Part>
      <Part title="Trigger log">
        {firings.length === 0 && <p class="muted small">No trigger has fired here yet.</p>}
        <Firings firings={firings.slice(0, FIRINGS_SHOWN)} />
        {firings.length > FIRINGS_SHOWN && (
          <details>
            <summary>{firings.length - FIRINGS_SHOWN} earlier</summary>
            <Firings firings={firings.slice(FIRINGS_SHOWN)} />
          </details>
        )}
      </Part>
      {!view.session.remote && (
        <p class="muted small">A closed tab runs nothing. The agent catches up when you open it again.</p>
      )}
    </aside>
  );
}
