import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { Button } from "../../ui/button.tsx";
import { CopyButton } from "../../ui/copy-button.tsx";
import { useLoaded } from "../../ui/use-loaded.ts";

export function Identity({ whose, npub }: { whose: "Agent" | "Admin"; npub: string }): VNode {
  const [showsQr, setShowsQr] = useState(false);
  const { value: qr, error } = useLoaded(async () => showsQr && import("../../ui/qr.tsx"), [showsQr]);
  const what = `the ${whose.toLowerCase()}’s npub`;
  return (
    <li class="row">
      <div class="grow">
        <b>{whose}</b>
        <p class={showsQr ? "mono muted" : "mono muted clipped"}>{npub}</p>
      </div>
      <CopyButton text={npub} what={what} />
      <Button
        kind="quiet"
        aria-label={`QR code of ${what}`}
        aria-expanded={showsQr}
        onClick={() => setShowsQr(!showsQr)}
      >
        QR
      </Button>
      {showsQr && (
        <div class="qr-panel">
          {qr && <qr.Qr text={`nostr:${npub}`} label={`QR code of ${what}`} />}
          {error}
        </div>
      )}
    </li>
  );
}
