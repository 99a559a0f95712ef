import { render } from "preact";
import { config } from "zod";
import { hasLinkCode, takeLinkCode } from "./login/daemon.ts";

const linkCode = takeLinkCode();
// Pasting a link into a tab that is already here changes only the fragment.
addEventListener("hashchange", () => hasLinkCode() && location.reload());

// zod would try `eval`, which the content security policy forbids. So no schema may load before this line.
config({ jitless: true });
void import("./login/app.tsx").then(({ App }) =>
  render(<App linkCode={linkCode} />, document.getElementById("app") ?? document.body),
);
