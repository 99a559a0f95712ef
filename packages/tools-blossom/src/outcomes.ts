import { DidactylError, messageOf } from "@didactyl/util";

export interface Failure {
  server: string;
  error: string;
}

export const failureAt = (url: string, error: unknown): Failure => ({
  server: new URL(url).origin,
  error: messageOf(error),
});

export function allFailed(summary: string, failed: Failure[]): DidactylError {
  const reasons = failed.map(({ server, error }) => `${server}: ${error}`);
  return new DidactylError("blossom_failed", [summary, ...reasons].join(" "));
}

/**
 * Runs `work` on all URLs at once, and keeps their order. If none succeeds, throws `summary` with each one's reason.
 */
export async function tryEach<Value>(
  urls: string[],
  summary: string,
  work: (url: string) => Promise<Value>,
): Promise<{ done: Value[]; failed?: Failure[] }> {
  const outcomes = await Promise.allSettled(urls.map((url) => work(url)));
  const done = outcomes.flatMap((each): Value[] => (each.status === "fulfilled" ? [each.value] : []));
  const failed = urls.flatMap((url, at) =>
    outcomes[at]?.status === "rejected" ? failureAt(url, outcomes[at].reason) : [],
  );
  if (done.length === 0) throw allFailed(summary, failed);
  return failed.length > 0 ? { done, failed } : { done };
}
