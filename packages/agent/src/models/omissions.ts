import type { Omission } from "@didactyl/core";
import { type Changes, readKey } from "@didactyl/util";
import * as z from "zod";
import type { Uses } from "../services.ts";

const KEY = "meta/dropped-tools";
const MAX_REMEMBERED = 1000;
const MAX_NAMED = 10;

/** What requests went without. The admin hears once of each tool that a model lost. The rest is only logged. */
export interface Omissions {
  note(model: string, omission: Omission): void;
  /** What to tell the admin and the changes that record it, if a tool was dropped that they have not heard of. */
  dueNotice(): { text: string; changes: Changes } | undefined;
}

export async function openOmissions({ storage, warn }: Uses<"storage" | "warn">): Promise<Omissions> {
  const told = new Set(await readKey(storage, KEY, z.array(z.string())));
  /** Tools that the admin has yet to hear of, under the sentence that says why. */
  const untold = new Map<string, string[]>();
  return {
    note(model, { kind, name, reason }) {
      const why = `the model ${model}. ${reason}`;
      if (kind === "exchange") warn("model_omission", `An earlier exchange is no longer sent to ${why}`);
      else if (kind === "parameter") warn("model_omission", `"${name}" is no longer sent to ${why}`);
      else if (!told.has(`${model} ${name}`)) {
        told.add(`${model} ${name}`);
        untold.set(why, [...(untold.get(why) ?? []), name]);
      }
    },
    dueNotice() {
      if (untold.size === 0) return undefined;
      const lines = [...untold].map(([why, names]) => {
        const more = names.length > MAX_NAMED ? ` and ${names.length - MAX_NAMED} more` : "";
        return `I cannot offer ${names.slice(0, MAX_NAMED).join(", ")}${more} to ${why}`;
      });
      untold.clear();
      return { text: lines.join("\n"), changes: { [KEY]: JSON.stringify([...told].slice(-MAX_REMEMBERED)) } };
    },
  };
}
