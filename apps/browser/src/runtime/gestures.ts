import { messageOf } from "@didactyl/util";
import type { ClickResult, Gesture } from "./clicks.ts";
import type { Folder } from "./folder.ts";

async function act(gesture: Gesture, folder: Folder | undefined): Promise<unknown> {
  switch (gesture.type) {
    case "open":
      return open(gesture.url, "_blank", "noopener,noreferrer");
    case "copy":
      return navigator.clipboard.writeText(gesture.text);
    case "paste":
      return navigator.clipboard.readText();
    case "pick-folder":
      return folder?.pick();
    case "allow-folder":
      return folder?.handle()?.requestPermission({ mode: "readwrite" });
  }
}

/** Must be called from a click. */
export function perform(gesture: Gesture, folder: Folder | undefined): Promise<ClickResult> {
  return act(gesture, folder).then(
    (value) => (typeof value === "string" ? { text: value } : {}),
    (error) => ({ error: `The browser refused: ${messageOf(error)}` }),
  );
}
