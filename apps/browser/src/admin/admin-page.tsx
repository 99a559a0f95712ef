import { Fragment, type VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { viewOf } from "../agent/view.ts";
import { routeOf, useHash, useTitle, ViewLinks, Views } from "../agent/views.tsx";
import { SignOut } from "../login/sign-out.tsx";
import { RemoteStatus } from "../remote/activity.tsx";
import type { Login } from "../session.ts";
import { Frame } from "../ui/frame.tsx";
import { useRedraw } from "../ui/use-redraw.ts";
import { AgentTabs, ALL, MANAGE, tabsOf } from "./agent-tabs.tsx";
import { Agents } from "./agents.tsx";
import { type ChatOptions, type Chats, openChats } from "./chats.ts";
import { type Controls, openControls } from "./controls.ts";
import { DmChat } from "./dm-chat.tsx";
import { DMS, ReachNotice } from "./reach-notice.tsx";
import "./admin.css";

/** How long an agent's views are waited for before the DMs take their place. */
const VIEWS_WAIT_MS = 3000;
/** A field of the history entry, so that a reload comes back to the same agent. */
const CHOSEN = "agent";

function RelayCount({ chats }: { chats: Chats }): VNode {
  const relays = chats.relays();
  const connected = relays.filter(({ state }) => state === "connected").length;
  return (
    <span class="muted small relay-count" role="status">
      <span class={`dot ${connected ? "good" : "error"}`} /> {connected}/{relays.length} relays
    </span>
  );
}

function AdminPage({ login, chats, controls }: { login: Login; chats: Chats; controls: Controls }): VNode {
  useRedraw(chats.onChange);
  useRedraw(controls.onChange);
  const hash = useHash();
  const tabs = tabsOf(chats, controls);
  const [chosen, choose] = useState<string | undefined>(history.state?.[CHOSEN]);
  // The default is the first agent, so that nobody writes to all of them by accident.
  const { id: open, name } = tabs.find(({ id }) => id === chosen) ?? tabs[0] ?? { id: MANAGE, name: "" };
  const [waitedFor, setWaitedFor] = useState<string[]>([]);
  useEffect(() => history.replaceState({ [CHOSEN]: open }, ""), [open, hash]);
  useEffect(() => {
    controls.show(open);
    const timer = setTimeout(() => setWaitedFor((before) => [...before, open]), VIEWS_WAIT_MS);
    return () => clearTimeout(timer);
  }, [open]);

  const control = controls.of(open);
  const view = control?.remote.hasState() ? viewOf(control.session) : undefined;
  const route = view && routeOf(view, hash, [DMS]);
  const isAwaited = control?.remote.connection().state === "connecting" && !waitedFor.includes(open);
  const to = chats.agents().filter(({ pubkey }) => open === ALL || pubkey === open);
  const asking = tabs.filter(({ activity }) => activity?.tone === "warn");
  useTitle([route?.current, name].filter(Boolean).join(" · "), asking.length);

  function content(): VNode {
    if (open === MANAGE) return <Agents chats={chats} self={login.pubkey} onAdded={choose} />;
    if (isAwaited) {
      return (
        <div class="page narrow">
          <h1 class="muted">Connecting to {name}…</h1>
        </div>
      );
    }
    return (
      <Fragment key={open}>
        <div class="banners">{open !== ALL && <ReachNotice name={name} control={control} />}</div>
        {view && <Views view={view} current={route?.current} />}
        {(!route || route.current === DMS) && <DmChat chats={chats} controls={controls} to={to} />}
      </Fragment>
    );
  }

  const nav = (
    <>
      <AgentTabs tabs={tabs} open={open} choose={choose} />
      {view && route && <ViewLinks view={view} {...route} />}
    </>
  );
  const status = (
    <>
      {view && control ? <RemoteStatus remote={control.remote} /> : <RelayCount chats={chats} />}
      <SignOut />
    </>
  );
  return (
    <Frame nav={nav} status={status}>
      {content()}
    </Frame>
  );
}

/** The page of an admin's own key: each of their agents, all of them at once, and the list of them. */
export async function adminPage(login: Login, options: ChatOptions): Promise<VNode> {
  const chats = await openChats(login, options);
  return <AdminPage login={login} chats={chats} controls={openControls(login, chats, options.daemon)} />;
}
