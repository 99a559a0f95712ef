import type { VNode } from "preact";
import { AgentPage } from "./agent/agent-page.tsx";
import { type Access, openLogin } from "./login/access.ts";
import type { StoredLogin } from "./login/stored.ts";
import { openSession } from "./runtime/open-session.ts";

/** The signed-in page of a login. */
export async function pageFor(stored: StoredLogin, access: Access): Promise<VNode> {
  const login = await openLogin(access);
  const { relays, lookupRelays, lock } = stored;
  if (stored.mode === "agent")
    return <AgentPage session={await openSession(login, { relays, lookupRelays, newKey: access.newKey })} />;
  const daemon = lock.by === "link" ? lock.agent : undefined;
  // In the first release, a link opened a chat by DM. A login that has one keeps the page which shows it.
  if (daemon && (await login.storage.list("chat/", { limit: 1 })).length === 0)
    return (await import("./remote/link-page.tsx")).linkPage(login);
  return (await import("./admin/admin-page.tsx")).adminPage(login, { relays, lookupRelays, daemon });
}
