import { expect, test, vi } from "vitest";
import { ok, setup } from "../../test/endpoint.ts";

test.each([
  ["is answered after the process slept past its deadline", false],
  ["still times out if a whole further wait brings nothing", true],
])("a request %s", async (_, staysSilent) => {
  let now = 0;
  const timers: (() => void)[] = [];
  const responses: ((response: Response) => void)[] = [];
  const { ask } = setup([], {
    clock: {
      now: () => now,
      after(_ms, run) {
        timers.push(run);
        return () => {};
      },
    },
    fetch: () => new Promise((resolve) => responses.push(resolve)),
  });
  const asking = ask();
  await vi.waitFor(() => expect(responses).toHaveLength(1), 20_000);
  now += 3_600_000;
  timers.pop()?.();
  if (staysSilent) {
    now += 120_000;
    timers.pop()?.();
    await expect(asking).rejects.toThrow(/within 120 seconds/);
  } else {
    responses[0]?.(ok());
    expect([JSON.stringify(await asking), responses.length]).toEqual([expect.stringContaining('"ok"'), 1]);
  }
});
