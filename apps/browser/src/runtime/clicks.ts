import { abortable, DidactylError } from "@didactyl/util";

/** What a browser allows only after a click. It is data, since the click may come in another tab. */
export type Gesture =
  | { type: "open"; url: string }
  | { type: "copy"; text: string }
  | { type: "paste" }
  | { type: "pick-folder" }
  | { type: "allow-folder" };

export interface WantedClick {
  id: string;
  label: string;
  gesture: Gesture;
}

export type ClickResult = { text?: string } | { error: string };

/** The clicks that tool calls are waiting for. */
export interface Clicks {
  wanted(): WantedClick[];
  /** Gives the text that the gesture produced, if any. Rejects if it is declined or fails. */
  request(label: string, gesture: Gesture, signal: AbortSignal): Promise<string | undefined>;
  settle(id: string, result: ClickResult): void;
}

/** How long a tool that may need a click waits. */
export const CLICK_TIMEOUT_MS = 5 * 60_000;

export function createClicks(onChange: () => void): Clicks {
  const waiting = new Map<string, { click: WantedClick; settle(result: ClickResult): void }>();
  return {
    wanted: () => [...waiting.values()].map(({ click }) => click),
    settle: (id, result) => waiting.get(id)?.settle(result),
    async request(label, gesture, signal) {
      const click = { id: crypto.randomUUID(), label, gesture };
      const settled = new Promise<ClickResult>((settle) => waiting.set(click.id, { click, settle }));
      onChange();
      const result = await abortable(settled, signal).finally(() => {
        waiting.delete(click.id);
        onChange();
      });
      if ("error" in result) throw new DidactylError("no_click", result.error);
      return result.text;
    },
  };
}
