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

/** Works on every address at once, and keeps their order. Throws `summary` with the reasons if none succeeds. */
export async function onEach<Value>(
  urls: string[],
  summary: string,
  work: (url: string) => Promise<Value>,
): Promise<{ done: Value[]; failed?: Failure[] }> {
  const outcomes = await Promise.all(
    urls.map((url) =>
      work(url).then(
        (value) => ({ done: [value], failed: [] }),
        (error) => ({ done: [], failed: [failureAt(url, error)] }),
      ),
    ),
  );
  const done = outcomes.flatMap((each): Value[] => each.done);
  const failed = outcomes.flatMap((each): Failure[] => each.failed);
  if (done.length === 0) throw allFailed(summary, failed);
  return failed.length > 0 ? { done, failed } : { done };
}
