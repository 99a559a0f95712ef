import { render } from "preact";
import { Button } from "../ui/button.tsx";
import { Notice } from "../ui/notice.tsx";

const holder = Object.assign(document.createElement("aside"), { className: "bunker-notice", ariaLabel: "Bunker" });

export const hideBunkerRequest = (): void => holder.remove();

/** Shows, over whatever page is open, where a bunker wants a request approved. Only a click opens the address. */
export function showBunkerRequest(url: string): void {
  render(
    <Notice kind="warn">
      <div class="row">
        <a class="grow" href={url} target="_blank" rel="noopener noreferrer">
          Your bunker asks for approval at {new URL(url).host}
        </a>
        <Button kind="quiet" onClick={hideBunkerRequest}>
          Dismiss
        </Button>
      </div>
    </Notice>,
    holder,
  );
  document.body.append(holder);
}
