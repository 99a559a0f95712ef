import { skillsInUse } from "@didactyl/skills";
import { plural } from "@didactyl/util";
import { npubEncode } from "nostr-tools/nip19";
import type { ComponentChildren, VNode } from "preact";
import { Time } from "../../ui/time.tsx";
import { useLoaded } from "../../ui/use-loaded.ts";
import { SkillRow } from "../skills/skill-row.tsx";
import type { View } from "../view.ts";
import { Identity } from "./identity.tsx";
import { RelayRow } from "./relay-row.tsx";

function Part({ title, children }: { title: string; children: ComponentChildren }): VNode {
  return (
    <section aria-label={title}>
      <h2>{title}</h2>
      {children}
    </section>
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
  const hasFired = firings.length > 0;
  const { value: log, error } = useLoaded(async () => hasFired && import("./trigger-log.tsx"), [hasFired]);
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
        {!hasFired && <p class="muted small">No trigger has fired here yet.</p>}
        {log && <log.TriggerLog firings={firings} />}
        {error}
      </Part>
      {!view.session.remote && (
        <p class="muted small">A closed tab runs nothing. The agent catches up when you open it again.</p>
      )}
    </aside>
  );
}
