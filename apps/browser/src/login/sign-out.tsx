import type { VNode } from "preact";
import { Button } from "../ui/button.tsx";
import { signOut } from "./stored.ts";

const QUESTION =
  "Sign out? This wipes the login, any key and all else that this page has stored in this browser. " +
  "Messages and changes that have not reached a relay are lost for good.";

export function SignOut(): VNode {
  return (
    <Button kind="quiet" onClick={() => confirm(QUESTION) && signOut()}>
      Sign out
    </Button>
  );
}
