import { PUBLIC_LOOKUP_RELAYS, PUBLIC_RELAYS } from "@didactyl/agent/settings";
import { parseRelayUrl } from "@didactyl/nostr";
import { DidactylError, union } from "@didactyl/util";
import type { VNode } from "preact";
import { Button } from "../ui/button.tsx";
import { Field } from "../ui/field.tsx";
import { daemonRelay } from "./daemon.ts";

export interface TypedRelays {
  relays: string;
  lookupRelays: string;
}

export type Where = Record<keyof TypedRelays, string[]>;

const entriesOf = (text: string): string[] => text.split(/[\s,;"']+/).filter(Boolean);
const adding = (text: string, urls: string[]): string => union(entriesOf(text), urls).join("\n");
const parseList = (text: string): string[] => union(entriesOf(text).map(parseRelayUrl));

export function parseRelays(typed: TypedRelays): Where {
  const relays = parseList(typed.relays);
  if (relays.length === 0) throw new DidactylError("no_relay", "Name a relay, or add the public ones.");
  return { relays, lookupRelays: parseList(typed.lookupRelays) };
}

interface RelayFieldsProps {
  typed: TypedRelays;
  onChange(typed: TypedRelays): void;
  /** Asks to note the relays, and hides the button for the daemon's, which would refuse all that a new key writes. */
  newKey: boolean;
}

export function RelayFields({ typed, onChange, newKey }: RelayFieldsProps): VNode {
  const embedded = daemonRelay();

  function addPublic(): void {
    onChange({
      relays: adding(typed.relays, PUBLIC_RELAYS),
      lookupRelays: adding(typed.lookupRelays, PUBLIC_LOOKUP_RELAYS),
    });
  }

  return (
    <>
      <Field
        label="Relays"
        rows={Math.max(2, typed.relays.split("\n").length)}
        placeholder="wss://relay.example.com"
        hint={`${newKey ? "Write them down with the key: the agent is kept there. One" : "Where to look, one"} to a line. None is contacted until you go on.`}
        value={typed.relays}
        onValue={(relays) => onChange({ ...typed, relays })}
      />
      <div class="row">
        <Button onClick={addPublic}>Add public relays</Button>
        {embedded && !newKey && (
          <Button onClick={() => onChange({ ...typed, relays: adding(typed.relays, [embedded]) })}>
            Add the daemon's relay
          </Button>
        )}
      </div>
      {embedded && (
        <p class="muted small">
          The daemon's relay serves only its own agent and that agent's admin. Any other key needs another relay.
        </p>
      )}
      <details class="lookup" open={typed.lookupRelays !== "" || undefined}>
        <summary class="small">Where else to find people</summary>
        <Field
          label="Lookup relays"
          rows={2}
          hint="Optional. Used for profiles and relay lists."
          value={typed.lookupRelays}
          onValue={(lookupRelays) => onChange({ ...typed, lookupRelays })}
        />
      </details>
    </>
  );
}
