// The rules for `subscribe`.

import { fill, forgeries } from "./requests.ts";
import { type Heard, must, mustEqual, type Rule, type Stage } from "./stage.ts";

const TWO_DAYS = 2 * 24 * 60 * 60;

export const caughtUp = ({ until }: Stage, heard: Heard): Promise<void> =>
  until(() => heard.caughtUp.length > 0, "`onCaughtUp` was never called");

export const arrival = ({ until }: Stage, heard: Heard, text: string): Promise<void> =>
  until(() => heard.texts.includes(text), `the event "${text}" never arrived`);

export const subscriptionRules = {
  "stored-then-live": {
    says: "A subscription gets all stored events before `onCaughtUp`, and then live ones of any date",
    async check(stage) {
      const relay = stage.addRelay({ cap: 5 });
      const texts = await fill(stage, relay);
      const old = await stage.note("stored too long ago", TWO_DAYS);
      relay.put(old);
      const heard = stage.listen(await stage.open([relay]), { storedSince: () => old.created_at + 1 });
      await caughtUp(stage, heard);
      mustEqual(heard.texts.slice(0, heard.caughtUp[0]).sort(), texts, "the events before `onCaughtUp`");
      relay.put(await stage.note("live and backdated", 2 * TWO_DAYS));
      await arrival(stage, heard, "live and backdated");
    },
  },

  "verified-subscription": {
    says: "A subscription gets only events that are signed, match its filter and are wanted",
    async check(stage) {
      const relay = stage.addRelay();
      async function putAll(age: number, genuine: string): Promise<void> {
        const unasked = [await stage.note("unasked", age, 7), await stage.note("unwanted", age)];
        for (const event of [...(await forgeries(stage)), ...unasked, await stage.note(genuine, age)]) relay.put(event);
      }
      stage.ignoreKinds();
      await putAll(10, "stored");
      const heard = stage.listen(await stage.open([relay]), { wants: ({ content }) => content !== "unwanted" });
      await caughtUp(stage, heard);
      await stage.wait(1000);
      await putAll(0, "live");
      await arrival(stage, heard, "live");
      mustEqual(heard.texts, ["stored", "live"], "the events");
    },
  },

  "real-catch-up": {
    says: "`onCaughtUp` is not called for a relay that is silent or refuses, and the relay is asked again",
    async check(stage) {
      for (const fault of [{ silent: true }, { refuseRequests: "rate-limited: slow down" }]) {
        const relay = stage.addRelay();
        relay.put(await stage.note("stored"));
        const transport = await stage.open([relay]);
        Object.assign(relay.faults, fault);
        const heard = stage.listen(transport);
        await stage.until(() => heard.interruptions + heard.caughtUp.length, "`onInterrupted` was never called");
        must(heard.caughtUp.length === 0, `it was called for a relay with ${JSON.stringify(fault)}`);
        Object.assign(relay.faults, { silent: false, refuseRequests: undefined });
        await arrival(stage, heard, "stored");
        transport.close();
      }
    },
  },

  reconnect: {
    says: "After each outage a subscription gets all that it missed, whatever its date",
    async check(stage) {
      const relay = stage.addRelay({ down: true });
      const heard = stage.listen(await stage.open([relay]));
      for (const outage of [1, 2, 3]) {
        const before = { interruptions: heard.interruptions, catchUps: heard.caughtUp.length };
        relay.faults.down = true;
        await stage.until(
          () => heard.interruptions > before.interruptions,
          "`onInterrupted` was not called in an outage",
        );
        // Gift wraps are backdated, so one that comes later is often older than the last.
        relay.put(await stage.note(`missed in outage ${outage}`, outage * TWO_DAYS));
        await stage.wait(2000);
        relay.faults.down = false;
        await arrival(stage, heard, `missed in outage ${outage}`);
        await stage.until(() => heard.caughtUp.length > before.catchUps, "`onCaughtUp` was not called after an outage");
      }
    },
  },

  "dead-connection": {
    says: "A connection that has gone silent without closing is noticed, and replaced",
    async check(stage) {
      const relay = stage.addRelay();
      const heard = stage.listen(await stage.open([relay]));
      await caughtUp(stage, heard);
      relay.faults.silent = true;
      relay.put(await stage.note("missed"));
      await stage.until(() => stage.dialled.length > 1, "no new connection was tried");
      must(heard.interruptions > 0, "`onInterrupted` was not called");
      relay.faults.silent = false;
      await arrival(stage, heard, "missed");
    },
  },

  "one-at-a-time": {
    says: "A relay's next event waits for the promise that `onEvent` returned",
    async check(stage) {
      const relay = stage.addRelay();
      for (const text of ["a", "b"]) relay.put(await stage.note(text));
      const releases: (() => void)[] = [];
      const onEvent = (): Promise<void> => new Promise((resolve) => releases.push(resolve));
      const heard = stage.listen(await stage.open([relay]), { onEvent });
      await stage.until(() => releases.length > 0, "no event arrived");
      await stage.wait(1000);
      must(releases.length === 1, "a second event came while the first was being handled");
      must(heard.caughtUp.length === 0, "`onCaughtUp` was called while an event was being handled");
      releases[0]?.();
      await stage.until(() => releases.length > 1, "the second event never arrived");
    },
  },

  ending: {
    says: "Nothing arrives after a subscription is ended, or the transport is closed",
    async check(stage) {
      const relay = stage.addRelay();
      const transport = await stage.open([relay]);
      const [ended, kept] = [stage.listen(transport), stage.listen(transport)];
      for (const heard of [ended, kept]) await caughtUp(stage, heard);
      ended.stop();
      relay.put(await stage.note("after the end"));
      await arrival(stage, kept, "after the end");
      transport.close();
      relay.put(await stage.note("after closing"));
      await stage.wait(1000);
      mustEqual([...ended.texts, ...kept.texts], ["after the end"], "the events");
    },
  },
} satisfies Record<string, Rule>;
