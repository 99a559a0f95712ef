import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { SignOut } from "../login/sign-out.tsx";
import type { Login } from "../session.ts";
import { Button } from "../ui/button.tsx";
import { Empty } from "../ui/empty.tsx";
import { Frame } from "../ui/frame.tsx";
import { MessageBox } from "../ui/message-box.tsx";
import { Notice } from "../ui/notice.tsx";
import { Transcript } from "../ui/transcript.tsx";
import { Agents } from "./agents.tsx";
import type { Chats, Contact } from "./chats.ts";
import { arrange } from "./history.ts";
import { Message } from "./message.tsx";
import "./admin.css";

const [ALL, MANAGE] = ["all", "manage"];

function Chat({ chats, login, to }: { chats: Chats; login: Login; to: Contact[] }): VNode {
  const only = to.length === 1 ? to[0] : undefined;
  const shown = arrange(chats.entries(), only?.pubkey);
  const latest = shown.findLast(({ entry }) => entry.type === "sent");
  const recipients = to.map(({ pubkey }) => pubkey);
  return (
    <div class="chat">
      <h1 class="unseen">Chat with {only?.name ?? "all agents"}</h1>
      <Transcript>
        {shown.length === 0 && (
          <Empty title={only ? `Say something to ${only.name}` : "Ask them all at once"}>
            <p>
              Messages go as encrypted DMs. <code>/help</code> lists what an agent can do without its model.
            </p>
          </Empty>
        )}
        {shown.map((item) => (
          <Message
            key={"id" in item.entry ? item.entry.id : item.entry.at}
            chats={chats}
            latest={item === latest}
            {...item}
          />
        ))}
      </Transcript>
      <div class="composer stack cautions">
        {chats.problem() && <Notice kind="error">The history is not being saved. {chats.problem()}</Notice>}
        {!login.signer.nip44 && (
          <Notice>Your signer has no NIP-44, so messages go by NIP-04, and relays can see who writes to whom.</Notice>
        )}
        {!only && (
          <Notice kind="warn">
            This goes to {to.length} agents, and each one acts on it: ask for a post, and you get {to.length}.
          </Notice>
        )}
      </div>
      <MessageBox
        placeholder={`Message ${only?.name ?? "all agents"}`}
        draftKey={recipients.join()}
        onSend={(text) => chats.send(recipients, text)}
      />
    </div>
  );
}

export function AdminPage({ login, chats }: { login: Login; chats: Chats }): VNode {
  const [, setDrawn] = useState({});
  useEffect(() => {
    const redraw = (): void => setDrawn({});
    redraw();
    return chats.onChange(redraw);
  }, [chats]);
  const agents = chats.agents();
  const tabs = [
    ...agents.map(({ pubkey, name }) => [pubkey, name] as const),
    ...(agents.length > 1 ? [[ALL, "All agents"] as const] : []),
    [MANAGE, "Manage"] as const,
  ];
  const [chosen, choose] = useState<string>();
  // The default is the first agent, so that nobody writes to all of them by accident.
  const open = (tabs.find(([id]) => id === chosen) ?? tabs[0])?.[0];
  const relays = chats.relays();
  const connected = relays.filter(({ state }) => state === "connected").length;

  const nav = (
    <nav class="agent-tabs" aria-label="Agents">
      {tabs.map(([id, name]) => (
        <Button key={id} kind="quiet" aria-current={id === open && "page"} onClick={() => choose(id)}>
          {name}
        </Button>
      ))}
    </nav>
  );
  const status = (
    <>
      <span class="muted small relay-count" role="status">
        <span class={`dot ${connected ? "good" : "error"}`} /> {connected}/{relays.length} relays
      </span>
      <SignOut />
    </>
  );
  return (
    <Frame nav={nav} status={status}>
      {open === MANAGE ? (
        <Agents chats={chats} self={login.pubkey} onAdded={() => choose(chats.agents().at(-1)?.pubkey)} />
      ) : (
        <Chat
          key={open}
          chats={chats}
          login={login}
          to={agents.filter(({ pubkey }) => open === ALL || pubkey === open)}
        />
      )}
    </Frame>
  );
}
