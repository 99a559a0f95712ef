import "./no-eval.ts";
import { render } from "preact";
import { App } from "./login/app.tsx";
import { hasLinkCode, takeLinkCode } from "./login/daemon.ts";

const linkCode = takeLinkCode();
// Pasting a link into a tab that is already here changes only the fragment.
addEventListener("hashchange", () => hasLinkCode() && location.reload());

render(<App linkCode={linkCode} />, document.getElementById("app") ?? document.body);
