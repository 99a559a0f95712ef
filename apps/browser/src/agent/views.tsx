// The views of one agent, and the links between them. The address's fragment says which is open.
import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { Notice } from "../ui/notice.tsx";
import { useLoaded } from "../ui/use-loaded.ts";
import { Banners } from "./banners.tsx";
import { Conversation } from "./chat/conversation.tsx";
import { Overview } from "./overview/overview.tsx";
import type { View } from "./view.ts";

type Loader = () => Promise<(view: View) => VNode>;

const TITLES = ["Chat", "Agent", "Skills", "Memory", "Tasks", "Wallet", "Usage", "Settings"];
/** Views that a read-only login does not get, since it can neither decrypt nor run tools. */
const NEED_THE_KEY = ["Memory", "Tasks", "Wallet", "Usage"];
const ON_DEMAND = new Map<string, Loader>([
  ["Skills", async () => (await import("./skills/skills-view.tsx")).SkillsView],
  ["Memory", async () => (await import("./memory-view.tsx")).MemoryView],
  ["Tasks", async () => (await import("./tasks-view.tsx")).TasksView],
  ["Wallet", async () => (await import("./wallet/wallet-view.tsx")).WalletView],
  ["Usage", async () => (await import("./usage-view.tsx")).UsageView],
  ["Settings", async () => (await import("./settings/settings-view.tsx")).SettingsView],
]);
const firstRun: Loader = async () => (await import("./settings/first-run.tsx")).FirstRun;

export const hashOf = (title: string): string => `#/${title.toLowerCase()}`;

function OnDemand({ load, view }: { load: Loader; view: View }): VNode | null {
  const { value: Loaded, error } = useLoaded(load, []);
  if (Loaded) return <Loaded {...view} />;
  return error ? <Notice kind="error">This view could not be loaded. Reload the page. {error}</Notice> : null;
}

/** The address's fragment. The component is drawn again when it changes. */
export function useHash(): string {
  const [hash, setHash] = useState(location.hash);
  useEffect(() => {
    const follow = (): void => setHash(location.hash);
    addEventListener("hashchange", follow);
    follow();
    return () => removeEventListener("hashchange", follow);
  }, []);
  return hash;
}

export function useTitle(title: string, waiting: number): void {
  useEffect(() => {
    document.title = `${waiting ? `(${waiting}) ` : ""}${title} · Didactyl`;
  }, [title, waiting]);
}

export const waitingIn = ({ status, session }: View): number =>
  status.approvals.length + session.clickRequests().length;

/** A view's title, among those on offer. `current` is undefined for the first-run form. */
export interface Route {
  titles: string[];
  current: string | undefined;
}

/** `further` names views that the caller draws itself. */
export function routeOf({ status, readOnly, session }: View, hash: string, further: string[] = []): Route {
  const titles = [...TITLES.filter((title) => !(readOnly && NEED_THE_KEY.includes(title))), ...further];
  const chosen = titles.find((title) => hashOf(title) === hash);
  // An agent that runs elsewhere was set up there, and a daemon needs no admin, since it has its local owner.
  const isElsewhere = session.remote || status.activeElsewhere || status.tookOverFrom;
  const isSetUp = status.loading || isElsewhere || (status.model && status.admin);
  return { titles, current: chosen ?? (isSetUp || readOnly ? "Chat" : undefined) };
}

export function ViewLinks({ view, titles, current }: Route & { view: View }): VNode {
  return (
    <nav aria-label="Views">
      {titles.map((title) => (
        <a key={title} href={hashOf(title)} aria-current={title === current ? "page" : undefined}>
          {title}
          {title === "Chat" && waitingIn(view) > 0 && (
            <span class="dot warn" role="img" aria-label="needs your answer" />
          )}
        </a>
      ))}
    </nav>
  );
}

export function Views({ view, current }: Pick<Route, "current"> & { view: View }): VNode {
  const load = current ? ON_DEMAND.get(current) : firstRun;
  return (
    <>
      <Banners {...view} />
      {load && <OnDemand key={current} load={load} view={view} />}
      {/* Kept while hidden, so that a run under way outlasts a look at another view. */}
      <div class="workspace" data-view={current} hidden={current !== "Chat" && current !== "Agent"}>
        <h1 class="unseen">{current}</h1>
        <Conversation {...view} />
        <Overview {...view} />
      </div>
    </>
  );
}
