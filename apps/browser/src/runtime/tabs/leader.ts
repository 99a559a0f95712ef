import { DidactylError, messageOf } from "@didactyl/util";
import { type Hosted, invoke, type Message, type Report } from "./protocol.ts";

/** Some of the state, such as the count of unsent events, changes with no event. */
const REFRESH_MS = 1000;

/** Shows `hosted` to the other tabs and takes their calls, for as long as this tab lives. */
export function serveTabs(channel: BroadcastChannel, hosted: Hosted): Report {
  const leader = crypto.randomUUID();
  const post = (message: Message): void => channel.postMessage(message);
  let isWatched = false;
  let sent = "";

  const report: Report = (event) => {
    if (!isWatched) return;
    // Streamed text comes many times a second, and changes nothing else.
    if (event?.[0] === "text") return post({ type: "state", leader, event });
    const snapshot = hosted.snapshot();
    const before = sent;
    sent = JSON.stringify(snapshot);
    if (event || sent !== before)
      post({ type: "state", leader, event, snapshot: sent === before ? undefined : snapshot });
  };

  async function answer({ id, method, input }: Message & { type: "call" }): Promise<void> {
    const outcome = await invoke(hosted, method, input).then(
      (value) => ({ value }),
      (error) => ({
        error: { code: error instanceof DidactylError ? error.code : "failed", message: messageOf(error) },
      }),
    );
    report();
    post({ type: "return", id, ...outcome });
  }

  channel.onmessage = ({ data }: MessageEvent<Message>) => {
    if (data.type === "call" && data.leader === leader) void answer(data);
    if (data.type !== "hello") return;
    isWatched = true;
    sent = "";
    report();
  };
  setInterval(report, REFRESH_MS);
  // Tabs that were waiting for a leader say hello when they hear of one.
  post({ type: "state", leader });
  return report;
}
