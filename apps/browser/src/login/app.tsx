import { codeOf, messageOf } from "@didactyl/util";
import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { pageFor } from "../page-for.tsx";
import { Button } from "../ui/button.tsx";
import { Notice } from "../ui/notice.tsx";
import type { Access } from "./access.ts";
import { needsPassword, resume } from "./resume.ts";
import { LoginScreen } from "./screen.tsx";
import { SignOut } from "./sign-out.tsx";
import { finishWipe, followOtherTabs, forgetView, readLogin, type StoredLogin, saveLogin } from "./stored.ts";
import { Unlock } from "./unlock.tsx";

function Failure({ error, retry = () => location.reload() }: { error: unknown; retry?(): void }): VNode {
  return (
    <LoginScreen title="That did not open">
      <Notice kind="error">{messageOf(error)}</Notice>
      <div class="row">
        <Button kind="primary" onClick={retry}>
          Try again
        </Button>
        <SignOut />
      </div>
    </LoginScreen>
  );
}

const opening = (
  <LoginScreen title="Opening…">
    <p class="muted">If your signer asks for approval, give it there.</p>
    <div class="row">
      <SignOut />
    </div>
  </LoginScreen>
);

/** The root. It picks the screen from the stored login, or from a daemon's link, and ends at a signed-in page. */
export function App({ linkCode }: { linkCode?: string }): VNode | null {
  const [screen, setScreen] = useState<VNode | null>(null);
  const show = (next: Promise<VNode>): void =>
    void next.then(setScreen, (error) => setScreen(<Failure error={error} />));

  function enter(stored: StoredLogin, access?: Access): VNode {
    const open = async (): Promise<VNode> => pageFor(stored, access ?? (await resume(stored, "")));
    // A signer that was slow or locked is asked again without a reload, which would ask for the password too.
    const retry = (): void => setScreen(enter(stored, access));
    show(
      open().catch((error) => (
        <Failure error={error} retry={codeOf(error) === "signer_unavailable" ? retry : undefined} />
      )),
    );
    return opening;
  }

  function remember(stored: StoredLogin, access: Access): VNode {
    saveLogin(stored);
    if (access.newKey) forgetView();
    return enter(stored, access);
  }

  async function screenFor(stored: StoredLogin | undefined, problem?: string): Promise<VNode> {
    if (!stored) {
      const { SignIn } = await import("./sign-in.tsx");
      return <SignIn problem={problem} onSignedIn={(...made) => setScreen(remember(...made))} />;
    }
    if (needsPassword(stored))
      return <Unlock stored={stored} onUnlocked={(access) => setScreen(enter(stored, access))} />;
    return enter(stored);
  }

  async function followLink(code: string, stored: StoredLogin | undefined): Promise<VNode> {
    if (stored && stored.lock.by !== "link") {
      return (
        <LoginScreen title="This browser is already signed in">
          <p>
            A link never replaces a login. Open it in a private window, or sign out and open it again: it is still
            unused.
          </p>
          <div class="row">
            <Button kind="primary" onClick={() => show(screenFor(stored))}>
              Stay signed in
            </Button>
            <SignOut />
          </div>
        </LoginScreen>
      );
    }
    try {
      const { access, relays } = await (await import("./methods/link.ts")).withLink(code);
      const { pubkey, lock } = access;
      return remember({ version: 1, mode: "admin", pubkey, lock, relays, lookupRelays: [] }, access);
    } catch (error) {
      return screenFor(stored, messageOf(error));
    }
  }

  async function firstScreen(): Promise<VNode> {
    if (!isSecureContext) {
      return (
        <LoginScreen title="This page needs HTTPS">
          <p>Browsers offer encryption only to pages on https:// or on this machine (localhost).</p>
        </LoginScreen>
      );
    }
    followOtherTabs();
    await finishWipe();
    return linkCode ? followLink(linkCode, readLogin()) : screenFor(readLogin());
  }

  useEffect(() => show(firstScreen()), []);
  return screen;
}
