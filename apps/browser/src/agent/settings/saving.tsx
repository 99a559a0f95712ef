import type { SettingsChange } from "@didactyl/agent";
import { settingsSchema } from "@didactyl/agent/settings";
import { systemClock } from "@didactyl/util";
import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { Notice } from "../../ui/notice.tsx";
import type { Fields } from "../fields.tsx";
import type { View } from "../view.ts";

const SAVED_MS = 8000;

function Saved(): VNode | null {
  const [isShown, setShown] = useState(true);
  useEffect(() => systemClock.after(SAVED_MS, () => setShown(false)), []);
  return isShown ? <Notice>Saved.</Notice> : null;
}

/** Throws the first fault without the setting's path, which the agent would add and a form does not show. */
export function checkSettings(settings: object): void {
  const [issue] = settingsSchema.safeParse(settings).error?.issues ?? [];
  if (issue) throw new Error(issue.message);
}

/** Stores the change that a form's fields stand for. Gives "Saved.", unless they have been edited again meanwhile. */
export async function saveSettings(
  agent: View["agent"],
  fields: Pick<Fields<string>, "save">,
  change: SettingsChange,
): Promise<VNode | undefined> {
  return (await fields.save(() => agent.configure(change))) ? <Saved /> : undefined;
}
