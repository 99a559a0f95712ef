import type { VNode } from "preact";
import { AgentPage } from "./agent/agent-page.tsx";
import { type Access, openLogin } from "./login/access.ts";
import type { StoredLogin } from "./login/stored.ts";
import { openSession } from "./runtime/open-session.ts";

/** The signed-in page of a login. */
export async function pageFor(stored: StoredLogin, access: Access): Promise<VNode> {
  const login = await openLogin(access);
  const { relays, lookupRelays, lock } = stored;
  if (stored.mode === "admin") {
    const [{ openChats }, { AdminPage }] = await Promise.all([
      import("./admin/chats.ts"),
      import("./admin/admin-page.tsx"),
    ]);
    const daemon = lock.by === "link" ? lock.agent : undefined;
    return <AdminPage login={login} chats={await openChats(login, { relays, lookupRelays, daemon })} />;
  }
  return <AgentPage session={await openSession(login, { relays, lookupRelays, newKey: access.newKey })} />;
}
