import { fail, ok, skip, type Verdict } from "./finding.ts";

/** Relays commonly refuse events from further ahead than some minutes, and sign-ins are stricter. */
const TOLERANCE_SECONDS = 60;

/** Compares this machine's clock with the Date header of each response. */
export interface ClockCheck {
  fetch: typeof fetch;
  /** Fetches the relay's NIP-11 document, only for the Date header. */
  askRelay(url: string, ms: number): Promise<void>;
  verdict(): Verdict;
}

export function clockCheck(): ClockCheck {
  const secondsAhead = new Map<string, number>();
  const dated: typeof fetch = async (input, init) => {
    const response = await fetch(input, init);
    const theirs = Date.parse(response.headers.get("date") ?? "");
    if (theirs) secondsAhead.set(new URL(response.url).host, Math.trunc((Date.now() - theirs) / 1000));
    return response;
  };
  return {
    fetch: dated,
    async askRelay(url, ms) {
      const headers = { accept: "application/nostr+json" };
      await dated(url.replace(/^ws/, "http"), { headers, redirect: "manual", signal: AbortSignal.timeout(ms) })
        .then(({ body }) => body?.cancel())
        // An unreachable relay is reported by its own checks.
        .catch(() => {});
    },
    verdict() {
      // The median, so that one server with a wrong clock is outvoted.
      const sorted = [...secondsAhead].sort(([, a], [, b]) => Math.abs(a) - Math.abs(b));
      const median = sorted[Math.floor((sorted.length - 1) / 2)];
      if (!median) return skip("No relay or model server told the time.");
      const [host, ahead] = median;
      if (Math.abs(ahead) <= TOLERANCE_SECONDS) return ok(`Within ${Math.abs(ahead) + 1} s of ${host}.`);
      return fail(
        `This machine is ${Math.abs(ahead)} s ${ahead > 0 ? "ahead of" : "behind"} ${host}, so messages may be refused or missed.`,
        "Switch on network time. On Linux: sudo timedatectl set-ntp true",
      );
    },
  };
}
