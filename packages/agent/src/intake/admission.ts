import { type DirectMessage, MAX_CLOCK_SKEW, tagValue } from "@didactyl/nostr";
import { timeIn } from "@didactyl/skills";
import { byteLength, type Changes, DAY, keyedQueue, seconds } from "@didactyl/util";
import type { Base } from "../base.ts";
import { commandOf, IMMEDIATE } from "../commands/parse.ts";
import type { Journal } from "../journal/journal.ts";
import { ADMIN, type Asker, type End, type Run } from "../journal/run.ts";
import type { Seen } from "../journal/seen.ts";
import type { Messenger } from "../messenger.ts";
import type { Conclusions } from "../run/conclude.ts";
import type { Awaited } from "./awaited.ts";
import { rateLimiter } from "./limits.ts";
import { ambiguity, verdictIn } from "./verdict.ts";

const MAX_MESSAGE_BYTES = 65_536;
/** Runs in hand for everyone but the admin together. */
const MAX_WAITING = 500;
const FILE_MESSAGE = 15;
const MAX_NAMED = 20;

/** Turns messages into runs. A message is recorded in the same write as its run, so it has exactly one. */
export interface Admission {
  /** Takes DMs, oldest first. If it rejects, it is safe to pass them again. */
  fromRelays(messages: DirectMessage[]): Promise<void>;
  /** With a `lane`, it runs beside the admin's conversation and not in it. */
  fromApi(asker: Asker, text: string, lane?: string): Promise<void>;
}

export interface AdmissionParts {
  journal: Journal;
  seen: Seen;
  messenger: Messenger;
  conclude: Conclusions;
  awaited: Awaited;
  wasAnswered(asker: Asker): Promise<boolean>;
  wake(): void;
}

export function createAdmission(
  base: Base,
  { journal, seen, messenger, conclude, awaited, wasAnswered, wake }: AdmissionParts,
): Admission {
  const { storage, clock, people, emit, redact, warn, timezone } = base;
  const withinRate = rateLimiter(clock);
  const queue = keyedQueue();

  function refusalOf(origin: Run["origin"], text: string): End | undefined {
    const refuse = (why: string): End => ({ status: "failed", text: why });
    if (text.length > MAX_MESSAGE_BYTES / 4 && byteLength(text) > MAX_MESSAGE_BYTES) {
      return refuse(`That message is over my limit of ${MAX_MESSAGE_BYTES} bytes, so I did not read it.`);
    }
    if (!text.trim()) return refuse("That message was empty.");
    const unclear = origin === "admin" && ambiguity(text, journal.runs());
    return unclear ? refuse(unclear) : undefined;
  }

  async function admit(
    origin: "admin" | "contact" | "peer",
    asker: Asker,
    text: string,
    changes: Changes,
    { lane, ...extras }: { lane?: string } & Pick<Run, "hops" | "file"> = {},
  ): Promise<void> {
    const [asking, verdict] = (origin === "admin" && verdictIn(text, asker, journal.runs(), clock.now())) || [];
    const end = asking ? undefined : refusalOf(origin, text);
    const immediate = end || IMMEDIATE.includes(commandOf({ origin, text })?.name ?? "");
    const run =
      asking ??
      journal.create({
        id: asker.id,
        origin,
        conversation: lane ?? (origin === "admin" ? (immediate ? "commands" : ADMIN) : asker.from),
        ...extras,
        text: end ? "" : text,
        asker,
        end,
        labels: origin === "admin" ? [] : ["foreign"],
      });
    const all = { ...changes, ...messenger.heardFrom(asker) };
    if (asking) {
      await storage.write({ ...all, ...journal.row({ ...asking, ...verdict }) });
      Object.assign(asking, verdict);
    } else await journal.save([run], all);
    const conversation = lane ?? (origin === "admin" ? ADMIN : asker.from);
    emit("message", {
      run: run.id,
      conversation,
      from: asker.from,
      via: asker.via,
      text: redact(end ? text.slice(0, 200) : text),
    });
  }

  /** Why a contact's or a peer's message is dropped, if it is. */
  function whyDropped({ from, tags }: DirectMessage): string | undefined {
    if (tags.some(([name]) => name === "automatic")) return "it is another agent's own answer";
    if (journal.runs().filter(({ origin }) => origin !== "admin").length >= MAX_WAITING) return "too many are waiting";
    return withinRate(from) ? undefined : "its sender is over the rate limit";
  }

  function tooOldNotice(messages: DirectMessage[]): string {
    const named = messages.slice(-MAX_NAMED).map(({ text, createdAt }) => {
      const start = [...text.slice(0, 200).replace(/\s+/g, " ")].slice(0, 80).join("");
      return `- ${timeIn(createdAt * 1000, timezone())}: ${start}${start.length < text.length ? "…" : ""}`;
    });
    const count = messages.length === 1 ? "One message was" : `${messages.length} messages were`;
    const more = messages.length > MAX_NAMED ? ` These are the last ${MAX_NAMED}.` : "";
    return [
      `${count} over 24 hours old on arrival, so I did not act. Send again what you still want.${more}`,
      ...named,
    ].join("\n");
  }

  async function fromRelays(messages: DirectMessage[]): Promise<void> {
    const tooOld = new Map<string, DirectMessage>();
    const tooOldRows: Changes = {};
    for (const message of messages) {
      const { id, carrier, from, text, createdAt, protocol } = message;
      const now = seconds(clock);
      const until = Math.max(createdAt, carrier.createdAt);
      const rows = { ...seen.row(carrier.id, until), ...seen.row(id, until) };
      const asker = { id, from, via: protocol, createdAt };
      const tier = people.tierOf(from);
      if (tier !== "admin" && !(await seen.has(id)) && (await awaited.take(message, rows))) continue;
      if (tier === "stranger") continue;
      if (await seen.has(id)) await storage.write(seen.row(carrier.id, until));
      else if (createdAt < seen.floor()) {
        if (tier === "admin" && message.live) {
          warn(
            "early_message",
            `A message from ${from} arrived just now but is dated ${now - createdAt} s ago, before this journal ` +
              "begins, and was not run. Check both clocks.",
          );
        }
        await storage.write(seen.row(carrier.id, until));
      } else if (createdAt > now + MAX_CLOCK_SKEW) {
        warn(
          "future_message",
          `A message from ${from} is dated over 15 minutes ahead, and was not run. Check both clocks.`,
        );
        await storage.write(rows);
      } else if (await wasAnswered(asker)) await storage.write(rows);
      else if (createdAt < now - DAY) {
        if (tier === "admin") tooOld.set(id, message);
        Object.assign(tooOldRows, rows);
      } else {
        const dropped = tier !== "admin" && whyDropped(message);
        if (dropped) warn("message_dropped", `A message from ${from} was dropped: ${dropped}.`);
        const file = tier === "admin" && message.kind === FILE_MESSAGE ? message.tags : undefined;
        const hops = Math.max(0, Number(tagValue(message, "hops")) || 0);
        await (dropped
          ? storage.write(rows)
          : admit(tier, asker, text, rows, { hops: Math.min(hops, 100) || undefined, file }));
      }
    }
    if (tooOld.size > 0) await conclude.notify(tooOldNotice([...tooOld.values()]), tooOldRows);
    else if (Object.keys(tooOldRows).length > 0) await storage.write(tooOldRows);
  }

  // Nothing starts until the whole batch is in, so that a /stop further down it is in time.
  return {
    fromRelays: (messages) => queue.run("", () => fromRelays(messages)).finally(wake),
    fromApi: (asker, text, lane) => queue.run("", () => admit("admin", asker, text, {}, { lane })).finally(wake),
  };
}
