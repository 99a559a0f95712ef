import { render } from "preact";
import { App } from "./login/app.tsx";
import { hasLinkCode, takeLinkCode } from "./login/daemon.ts";
import { followOtherTabs } from "./login/stored.ts";

followOtherTabs();
// Pasting a link into a tab that is already here changes only the fragment.
addEventListener("hashchange", () => hasLinkCode() && location.reload());

render(<App linkCode={takeLinkCode()} />, document.getElementById("app") ?? document.body);
