import type { Network } from "@didactyl/nostr";
import { nameFor, type Skill, type Skills, type Trigger } from "@didactyl/skills";
import { byteLength, type Changes, createListeners, DidactylError, messageOf } from "@didactyl/util";
import { bytesToHex, randomBytes } from "@noble/hashes/utils.js";
import { createRetriedTask } from "../retry.ts";
import type { Uses } from "../services.ts";
import type { Firings } from "./firings.ts";
import type { TriggerState } from "./state.ts";
import type { WatchedTrigger } from "./watched.ts";
import type { Watchers } from "./watchers.ts";

const MAX_WEBHOOK_BYTES = 65_536;

/** Keeps a watcher on every schedule and subscription of the skills in force. */
export interface Triggers {
  /** `firedUntil` is the time in milliseconds up to which another runtime has fired the triggers. */
  start(firedUntil?: number): void;
  /** Hears of `start`, which is called when this runtime becomes the active one. */
  onStart(listener: () => void): void;
  /** Brings the watchers in line with the skills and the time zone. */
  refresh(): void;
  /** Removes the skills that were to fire only at set times, once all of those have passed. */
  removeSpent(): void;
  webhook(d: string, body: string): Promise<{ run: string }>;
  stateOf(skill: Skill): { next?: number; problems: string[] };
  stop(): void;
}

interface Parts extends Uses<"timezone" | "emit"> {
  network: Network;
  watchers: Watchers;
  triggerState: TriggerState;
  skills: Skills;
  firings: Firings;
}

interface Entry {
  skill: Skill;
  controller: AbortController;
  state: Parameters<WatchedTrigger["report"]>[0];
}

export function createTriggers({ network, timezone, emit, triggerState, skills, firings, watchers }: Parts): Triggers {
  const { pubkey, storage, clock, warn } = network;
  const entries = new Map<string, Entry>();
  const started = createListeners();
  let stopped = true;

  const zoneOf = (skill: Skill): string => skill.timezone ?? timezone();
  /** A trigger that is edited gets a new name, and so starts from now. */
  const nameOf = (skill: Skill, { type, filter }: Trigger): string =>
    nameFor([skill.address, type, filter, type === "cron" ? zoneOf(skill) : ""].join("\n"));
  const isWatched = ({ type }: Trigger): boolean => type === "cron" || type === "at" || type === "nostr-subscription";

  async function watch(name: string, entry: Entry, trigger: Trigger): Promise<void> {
    const { address, d } = entry.skill;
    const watched: WatchedTrigger = {
      skill: () => entry.skill,
      mark: () => triggerState.of(address).marks[name] ?? clock.now(),
      setMark: (ms) => triggerState.update(address, { marks: { ...triggerState.of(address).marks, [name]: ms } }),
      report(state) {
        entry.state = state;
        emit("change", { what: "triggers" });
      },
      ended: entry.controller.signal,
    };
    try {
      await watchers.watch(watched, trigger);
    } catch (error) {
      watched.report({ problem: messageOf(error) });
      warn("skill", `${d}: Its ${trigger.type} trigger is off. ${messageOf(error)}`);
    }
  }

  function refresh(firedUntil?: number): void {
    if (stopped) return;
    const { adopted, listed } = skills.peek();
    const changes: Changes = triggerState.keepOnly(listed);
    const wanted = new Map<string, [Skill, Trigger]>();
    for (const skill of adopted) {
      const { marks } = triggerState.of(skill.address);
      const now = skill.triggers.filter(isWatched).map((trigger): [string, number] => {
        const name = nameOf(skill, trigger);
        wanted.set(name, [skill, trigger]);
        if (trigger.type === "at") return [name, marks[name] ?? 0];
        return [name, Math.max(marks[name] ?? firedUntil ?? clock.now(), firedUntil ?? 0)];
      });
      if (JSON.stringify(Object.fromEntries(now)) === JSON.stringify(marks)) continue;
      Object.assign(changes, triggerState.update(skill.address, { marks: Object.fromEntries(now) }));
    }
    if (Object.keys(changes).length > 0) storage.write(changes).catch((error) => warn("trigger", messageOf(error)));
    for (const [name, { controller }] of entries) {
      if (wanted.has(name)) continue;
      controller.abort();
      entries.delete(name);
    }
    for (const [name, [skill, trigger]] of wanted) {
      const known = entries.get(name);
      const entry = Object.assign(known ?? { controller: new AbortController(), state: {} }, { skill });
      entries.set(name, entry);
      if (!known) void watch(name, entry, trigger);
    }
  }

  const isSpent = (skill: Skill): boolean =>
    skill.triggers.length > 0 &&
    skill.triggers.every(
      (each) => each.type === "at" && triggerState.of(skill.address).marks[nameOf(skill, each)] === each.ms,
    ) &&
    firings.inHand(skill).length === 0;

  const removal = createRetriedTask(network, "Removing a reminder that has fired", async () => {
    for (const skill of skills.peek().adopted.filter(isSpent)) {
      await skills.remove(skill, skill.author !== pubkey ? undefined : skill.verbatim ? "forever" : "named");
    }
  });

  return {
    refresh: () => refresh(),
    start(firedUntil) {
      stopped = false;
      refresh(firedUntil);
      removal.start();
      started.emit();
    },
    onStart: started.add,
    removeSpent: removal.start,
    stateOf(skill) {
      const states = skill.triggers.filter(isWatched).map((trigger) => entries.get(nameOf(skill, trigger))?.state);
      const times = states.flatMap((state) => state?.next ?? []);
      return {
        next: times.length > 0 ? Math.min(...times) : undefined,
        problems: states.flatMap((state) => state?.problem ?? []),
      };
    },
    async webhook(d, body) {
      if (byteLength(body) > MAX_WEBHOOK_BYTES)
        throw new DidactylError("too_long", `A webhook takes ${MAX_WEBHOOK_BYTES} bytes at most.`);
      if (stopped) throw new DidactylError("not_active", "Another runtime of this agent is the active one.");
      const skill = (await skills.snapshot()).named.get(d);
      if (!skill?.triggers.some(({ type }) => type === "webhook")) {
        throw new DidactylError("no_skill", "No adopted skill of that name has a webhook trigger.");
      }
      const payload = body.trim() ? body : "(The request had no body.)";
      const outcome = await firings.fire(skill, {
        id: bytesToHex(randomBytes(16)),
        type: "webhook",
        payload,
        labels: ["foreign"],
      });
      if ("run" in outcome) return outcome;
      throw new DidactylError("skipped", `The skill did not fire: ${outcome.skipped}.`);
    },
    stop() {
      stopped = true;
      for (const { controller } of entries.values()) controller.abort();
      entries.clear();
    },
  };
}
