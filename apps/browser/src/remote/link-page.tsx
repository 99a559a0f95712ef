import type { VNode } from "preact";
import { AgentPage } from "../agent/agent-page.tsx";
import { LoginScreen } from "../login/screen.tsx";
import { SignOut } from "../login/sign-out.tsx";
import type { Login } from "../session.ts";
import { Notice } from "../ui/notice.tsx";
import { useRedraw } from "../ui/use-redraw.ts";
import { RemoteStatus } from "./activity.tsx";
import { type Control, openControl } from "./control.ts";
import { daemonPort } from "./daemon-port.ts";
import { LinkTrouble } from "./link-trouble.tsx";

function LinkPage({ remote, session }: Control): VNode {
  useRedraw(remote.onChange);
  const connection = remote.connection();
  const trouble = !["connecting", "connected"].includes(connection.state) && (
    <Notice kind="error">
      <LinkTrouble {...connection} />
    </Notice>
  );
  if (!remote.hasState()) {
    return (
      <LoginScreen title={trouble ? "That did not open" : "Opening…"}>
        {trouble}
        <div class="row">
          <SignOut />
        </div>
      </LoginScreen>
    );
  }
  return (
    <AgentPage session={session} status={<RemoteStatus remote={remote} />}>
      <div class="banners">{trouble}</div>
    </AgentPage>
  );
}

/** The page of the daemon whose link made this login. */
export const linkPage = (login: Login): VNode => <LinkPage {...openControl(login, daemonPort(login), "link")} />;
