import { cutToTokens } from "@didactyl/core";
import { type Changes, createListeners, HOUR, readRows } from "@didactyl/util";
import { withStubs } from "../results/stub.ts";
import { ADMIN } from "../runs/schema.ts";
import type { Uses } from "../services.ts";
import { cleanViewOf, isForeign, placeholderOf } from "./clean-view.ts";
import { type Exchange, exchangeSchema, fitted, sizeOf, tokensOf } from "./exchange.ts";
import { NAMED } from "./names.ts";

const IDLE_MS = 6 * HOUR * 1000;
/** While summaries fail, a thread grows to this many times its budget. Past that, its oldest exchanges are dropped. */
const MAX_BUDGETS = 50;
const CLOCK_STEP_MS = 60_000;
const SHORTEST_EXCHANGE = 200;

/** One conversation. Methods that give changes have already applied them here, and leave the write to the caller. */
export interface Thread {
  conversation: string;
  /** Oldest first. */
  all(): Exchange[];
  /**
   * What the model is shown: the summaries and the newest exchanges that fit in `tokens`, and in twice the budget
   * while a summary is due. The newest is always there, cut if need be.
   */
  view(tokens: number, which?: "full" | "clean"): Exchange[];
  add(exchange: Exchange): Changes;
  replace(gone: Exchange[], added: Exchange[]): Changes;
  /** Sets who hears of the exchanges that leave. What it gives is written with their removal. */
  onLeave(listener: (gone: Exchange[], added: Exchange[]) => Changes): void;
  /** Takes the foreign text out of a thread that has been idle for six hours. */
  setAsideIfIdle(): Promise<void>;
  /** Call once a change is written. */
  announceChange(): void;
}

export interface Threads {
  open(conversation: string): Promise<Thread>;
  /** Opens the admin's main thread and their named ones, and gives the main one. */
  openOwn(): Promise<Thread>;
  /** Those threads by conversation, with any that were begun since. */
  own: ReadonlyMap<string, Thread>;
  onChange(listener: (thread: Thread) => void): void;
}

export function createThreads({ storage, clock }: Uses<"storage" | "clock">, budget: number): Threads {
  const threads = new Map<string, Promise<Thread>>();
  const own = new Map<string, Thread>();
  const changed = createListeners<[Thread]>();

  async function load(conversation: string): Promise<Thread> {
    const prefix = `thread/${conversation}/`;
    const inOrder = (list: Exchange[]): Exchange[] => list.sort((a, b) => a.at - b.at);
    let exchanges = inOrder((await readRows(storage, prefix, exchangeSchema)).map(([, exchange]) => exchange));
    let leave: Parameters<Thread["onLeave"]>[0] | undefined;

    function replace(gone: Exchange[], added: Exchange[]): Changes {
      const ids = new Set([...gone, ...added].map(({ id }) => id));
      exchanges = inOrder([...exchanges.filter(({ id }) => !ids.has(id)), ...added]);
      return Object.fromEntries([
        ...Object.entries(leave?.(gone, added) ?? {}),
        ...gone.map(({ id }) => [prefix + id, undefined]),
        ...added.map((exchange) => [prefix + exchange.id, JSON.stringify(exchange)]),
      ]);
    }

    /** Where the newest exchanges that fit in `tokens` begin. */
    function startOfNewest(list: Exchange[], tokens: number): number {
      let left = tokens;
      const overflows = (exchange: Exchange): boolean => {
        left -= tokensOf(exchange);
        return left < 0;
      };
      return list.findLastIndex(overflows) + 1;
    }

    const thread: Thread = {
      conversation,
      announceChange: () => changed.emit(thread),
      replace,
      onLeave(listener) {
        leave = listener;
      },
      all: () => exchanges,
      view(tokens, which) {
        const shown = which === "clean" ? cleanViewOf(exchanges) : exchanges;
        const summaries = shown.filter(({ kind }) => kind === "summary");
        const rest = shown.filter(({ kind }) => kind !== "summary");
        const room = Math.min(tokens, 2 * budget) - sizeOf(summaries);
        const newest = rest.slice(startOfNewest(rest, room));
        const cut = (): Exchange[] =>
          rest.slice(-1).map((last) => fitted(last, Math.max(tokens - sizeOf(summaries), SHORTEST_EXCHANGE)));
        return [...summaries, ...(newest.length > 0 ? newest : cut())];
      },
      add(exchange) {
        const at = Math.max(exchange.at, (exchanges.at(-1)?.at ?? 0) + 1);
        const overflow = exchanges.slice(0, startOfNewest(exchanges, budget * MAX_BUDGETS));
        const gone = overflow.filter(({ kind }) => kind !== "summary");
        const clockAt = at - exchange.at > CLOCK_STEP_MS ? exchange.at : undefined;
        const most = Math.max(budget * 0.75, 4000);
        // How much of the typed text is kept must not depend on the length of the foreign text beside it.
        const text = isForeign(exchange) ? cutToTokens(exchange.text, Math.floor(most * 0.4)) : exchange.text;
        return replace(gone, [fitted({ ...exchange, text, at, clockAt, steps: withStubs(exchange.steps) }, most)]);
      },
      async setAsideIfIdle() {
        // A digest that came in at dawn must still be there to ask about, so each exchange has its six hours.
        // One that is dated far ahead was stored under a wrong clock, and must not keep the thread from ever being idle.
        const isRecent = ({ at, clockAt = at }: Exchange): boolean => Math.abs(clock.now() - clockAt) < IDLE_MS;
        if (exchanges.some((each) => each.kind === "message" && isRecent(each))) return;
        const foreign = exchanges.filter((each) => !isRecent(each) && isForeign(each));
        const left = foreign.filter(({ kind }) => kind === "message").map(placeholderOf);
        if (foreign.length > 0) await storage.write(replace(foreign, left));
      },
    };
    if (conversation === ADMIN || conversation.startsWith(NAMED)) own.set(conversation, thread);
    return thread;
  }

  function open(conversation: string): Promise<Thread> {
    const thread = threads.get(conversation) ?? load(conversation);
    threads.set(conversation, thread);
    thread.catch(() => threads.delete(conversation));
    return thread;
  }

  return {
    onChange: changed.add,
    open,
    own,
    async openOwn() {
      const rows = await storage.list(`thread/${NAMED}`);
      await Promise.all(rows.map(([key]) => open(key.split("/")[1] ?? ADMIN)));
      return open(ADMIN);
    },
  };
}
