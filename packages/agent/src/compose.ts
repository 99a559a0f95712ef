import { within } from "@didactyl/nostr";
import { npubEncode } from "nostr-tools/nip19";
import type { AgentOptions, AgentStatus, Outcome } from "./agent.ts";
import type { Emit } from "./base.ts";
import { openBudget } from "./budget.ts";
import { commander } from "./commands/commands.ts";
import { settingsCommands } from "./commands/settings-commands.ts";
import { stateCommands } from "./commands/state-commands.ts";
import { type Admission, createAdmission } from "./intake/admission.ts";
import { openListener } from "./intake/listener.ts";
import { openJournal } from "./journal/journal.ts";
import { ADMIN } from "./journal/run.ts";
import { createMessenger } from "./messenger.ts";
import { currentModels } from "./models.ts";
import { conclusions } from "./run/conclude.ts";
import { dispatcher } from "./run/dispatch.ts";
import { planner } from "./run/prompt.ts";
import { createRunner } from "./run/runner.ts";
import { thinker } from "./run/think.ts";
import { openState } from "./state.ts";
import { openHistory } from "./threads/history.ts";
import { summariser } from "./threads/summary.ts";
import { openThreads, type Thread } from "./threads/threads.ts";
import { hostFor, openToolbox } from "./tools/toolbox.ts";

/** How long a start waits for a relay that says nothing: for the state, and then for the DMs. */
const STATE_PATIENCE_MS = 2000;
const INBOX_PATIENCE_MS = 1000;
const STOP_PATIENCE_MS = 2000;

/** What `createAgent` lends to the agent that it starts. */
export interface Shell {
  emit: Emit;
  isStreamed(): boolean;
  resolve(message: string, outcome: Outcome): void;
  /** These are run last first. */
  onStop(undo: () => unknown): void;
}

export interface Started {
  status(): AgentStatus;
  fromApi: Admission["fromApi"];
}

/** Opens every part of an agent, joins them, and sets them going. */
export async function startAgent(
  options: AgentOptions,
  { emit, isStreamed, resolve, onStop }: Shell,
): Promise<Started> {
  const { maxTurns = 10, maxOutputBytes = 65_536, threadTokens = 24_000 } = options.limits ?? {};
  const state = await openState(options, emit, onStop);
  const { base, seen, store, records, portable, ownRelays } = state;
  const { pubkey, storage, clock, transport, outbox, people } = base;
  const journal = await openJournal(storage);
  const budget = await openBudget(base);
  await state.load(STATE_PATIENCE_MS);
  onStop(() => within(clock, STOP_PATIENCE_MS, store.idle()));

  const threads = openThreads(storage, clock, threadTokens);
  const messenger = createMessenger(base, seen);
  const models = currentModels(base, portable, options);
  const host = hostFor(base, { store, records, messenger }, options);
  const { toolbox, packs } = await openToolbox(base, host, models, options);
  for (const pack of packs) onStop(() => pack.stop?.());

  const status = (): AgentStatus => ({
    pubkey,
    npub: npubEncode(pubkey),
    admin: people.admin(),
    model: models.catalog().default?.name,
    relays: transport.status(),
    runs: journal.runs().length,
    unsent: outbox.unsent(),
    approvals: journal
      .runs()
      .flatMap((run) => run.question ?? [])
      .map(({ code, question, tool, expiresAt }) => ({ code, question, tool, expiresAt })),
    usage: budget.days(),
  });

  const history = await openHistory(base, store, records, await threads.open(ADMIN));
  await history.load();
  onStop(() => within(clock, STOP_PATIENCE_MS, history.flush()));
  const keep = ({ conversation }: Thread): void => void (conversation === ADMIN && history.touch());
  const summarise = summariser(base, { models, budget, threadTokens, onThreadChange: keep });
  function onThreadChange(thread: Thread): void {
    keep(thread);
    summarise(thread);
  }

  const conclude = conclusions(base, { journal, threads, messenger, resolve, onThreadChange });
  const dispatch = dispatcher(base, { registry: toolbox.registry, journal, budget, maxOutputBytes });
  const plan = planner(base, { soul: options.soul, toolbox, packs });
  const think = thinker(base, { journal, threads, models, budget, toolbox, plan, dispatch, maxTurns, isStreamed });
  const commands = {
    ...stateCommands(base, { status, budget, threads, onThreadChange }),
    ...settingsCommands(base, { portable, models, ownRelays, publishLists: state.relayLists.run }),
  };
  const obey = commander(commands, toolbox.registry, dispatch);
  const runner = createRunner(base, { journal, budget, conclude, think, obey });
  onStop(() => within(clock, STOP_PATIENCE_MS, runner.stop()));

  const admission = createAdmission(base, { journal, seen, messenger, conclude, wake: runner.wake });
  const listener = await openListener(base, seen, messenger, admission);
  onStop(listener.stop);
  state.publish();
  await listener.start(INBOX_PATIENCE_MS);
  state.onChange(listener.refresh);
  state.onChange(runner.wake);
  listener.refresh();
  runner.wake();
  return { status, fromApi: admission.fromApi };
}
