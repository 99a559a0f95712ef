import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Session } from "../session.ts";
import { Frame } from "../ui/frame.tsx";
import { Notice } from "../ui/notice.tsx";
import { useLoaded } from "../ui/use-loaded.ts";
import { Banners } from "./banners.tsx";
import { Conversation } from "./chat/conversation.tsx";
import { Overview } from "./overview/overview.tsx";
import { StatusLine } from "./status-line.tsx";
import { useView, type View } from "./view.ts";

type Loader = () => Promise<(view: View) => VNode>;

const TITLES = ["Chat", "Agent", "Skills", "Memory", "Tasks", "Usage", "Settings"];
/** Views that a read-only login does not get, since it can neither decrypt nor run tools. */
const NEED_THE_KEY = ["Memory", "Tasks", "Usage"];
const ON_DEMAND = new Map<string, Loader>([
  ["Skills", async () => (await import("./skills/skills-view.tsx")).SkillsView],
  ["Memory", async () => (await import("./memory-view.tsx")).MemoryView],
  ["Tasks", async () => (await import("./tasks-view.tsx")).TasksView],
  ["Usage", async () => (await import("./usage-view.tsx")).UsageView],
  ["Settings", async () => (await import("./settings/settings-view.tsx")).SettingsView],
]);
const firstRun: Loader = async () => (await import("./settings/first-run.tsx")).FirstRun;

const hashOf = (title: string): string => `#/${title.toLowerCase()}`;

function OnDemand({ load, view }: { load: Loader; view: View }): VNode | null {
  const { value: Loaded, error } = useLoaded(load, []);
  if (Loaded) return <Loaded {...view} />;
  return error ? <Notice kind="error">This view could not be loaded. Reload the page. {error}</Notice> : null;
}

export function AgentPage({ session }: { session: Session }): VNode {
  const view = useView(session);
  const { status, readOnly } = view;
  const [hash, setHash] = useState(location.hash);
  useEffect(() => {
    const follow = (): void => setHash(location.hash);
    addEventListener("hashchange", follow);
    follow();
    return () => removeEventListener("hashchange", follow);
  }, []);

  const titles = TITLES.filter((title) => !(readOnly && NEED_THE_KEY.includes(title)));
  const chosen = titles.find((title) => hashOf(title) === hash);
  // An agent that runs elsewhere too was set up there, and a daemon needs no admin, since it has its local owner.
  const isSetUp = status.loading || status.activeElsewhere || status.tookOverFrom || (status.model && status.admin);
  const isNew = !chosen && !isSetUp && !readOnly;
  const current = isNew ? undefined : (chosen ?? "Chat");
  const load = current ? ON_DEMAND.get(current) : firstRun;
  const waiting = status.approvals.length + session.clickRequests().length;
  useEffect(() => {
    document.title = `${waiting ? `(${waiting}) ` : ""}${current ?? "Set up"} · Didactyl`;
  }, [current, waiting]);

  const nav = (
    <nav aria-label="Views">
      {titles.map((title) => (
        <a key={title} href={hashOf(title)} aria-current={title === current ? "page" : undefined}>
          {title}
          {title === "Chat" && waiting > 0 && <span class="dot warn" role="img" aria-label="needs your answer" />}
        </a>
      ))}
    </nav>
  );
  return (
    <Frame nav={nav} status={<StatusLine {...view} />}>
      <Banners {...view} />
      {load && <OnDemand key={current} load={load} view={view} />}
      {/* Kept while hidden, so that a draft and a run under way outlast a look at another view. */}
      <div class="workspace" data-view={current} hidden={Boolean(load)}>
        <h1 class="unseen">{current}</h1>
        <Conversation {...view} />
        <Overview {...view} />
      </div>
    </Frame>
  );
}
