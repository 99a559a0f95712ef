// The root of an assistant. From a message to its outcome it has the same parts as an agent (start-agent.ts). Where
// those would reach a key, a relay or another runtime, they are handed one of the stand-ins below.
import { memoryStorage, systemClock, type Warn, within } from "@didactyl/util";
import type { Assistant } from "../agent.ts";
import { createQuestionWriter } from "../approvals/question.ts";
import { createApiChannel } from "../channels/api.ts";
import { createChannels } from "../channels/channels.ts";
import { limitsOf } from "../common-options.ts";
import { describeHistory } from "../describe-history.ts";
import type { Events } from "../events.ts";
import { createRecorder } from "../intake/record.ts";
import { lazily } from "../lazily.ts";
import type { OnStop } from "../lifecycle.ts";
import { openOmissions } from "../models/omissions.ts";
import { checkFormat, openJournal } from "../runs/journal.ts";
import { outcomeSoFar } from "../runs/outcome-so-far.ts";
import { createOutcomes } from "../runs/outcomes.ts";
import { createScheduler } from "../runs/scheduler.ts";
import { createWorker } from "../runs/worker.ts";
import { createSecrets } from "../settings/secrets.ts";
import { createSummaries } from "../threads/summary.ts";
import { createThreads } from "../threads/threads.ts";
import { createDispatch } from "../tools/dispatch.ts";
import { createJudge } from "../tools/judge.ts";
import { openToolbox } from "../tools/toolbox.ts";
import { openIntake } from "./intake.ts";
import type { AssistantOptions } from "./options.ts";
import { ALONE, NO_BUDGET, NO_TRIGGERS, onlyTheUser } from "./stand-ins.ts";

/** How long a stop waits for a run that does not heed its signal. */
const PATIENCE_MS = 2000;

export async function startAssistant(
  options: AssistantOptions,
  { emit, isHeard }: Events,
  onStop: OnStop,
): Promise<Pick<Assistant, "ask" | "history" | "threads">> {
  const { model, tools = [], clock = systemClock, storage = memoryStorage() } = options;
  const { maxTurns, maxOutputBytes, threadTokens: maxTokens } = limitsOf(options);
  const { redact } = createSecrets([...(options.secrets ?? []), ...(model.secrets ?? [])]);
  const warn: Warn = (code, message) => emit("warning", { code, message: redact(message) });
  const zone = options.timezone ?? new Intl.DateTimeFormat().resolvedOptions().timeZone;
  const lifetime = new AbortController();
  onStop(() => lifetime.abort());
  const services = { storage, clock, emit, warn, redact, stopping: lifetime.signal, timezone: () => zone };

  // What is stored.
  await checkFormat(storage);
  const journal = await openJournal(storage, clock);
  const omissions = await openOmissions(services);
  const threads = createThreads(services, maxTokens);
  await threads.openOwn();

  // Tools. Only packs need a host, so only they load the code for Nostr.
  const hasPacks = tools.some((each) => typeof each === "function");
  const packs = hasPacks ? (await import("./packs.ts")).hostPacks(services, options, onStop) : undefined;
  const toolbox = await openToolbox({ tools, offer: "all" }, emit, async (pack) => packs?.open(pack) ?? { tools: [] });
  onStop(() => Promise.all(toolbox.packs.map(async (pack) => pack.stop?.())));
  const people = onlyTheUser(() => packs?.network()?.pubkey);

  // How a message is answered.
  const api = createApiChannel(people.admin, (id) => outcomeSoFar(id, journal, threads));
  onStop(api.stop);
  const budget = NO_BUDGET;
  const parts = { ...services, journal, threads, toolbox, people, omissions, budget, models: { pick: () => model } };
  const judge = createJudge(toolbox.registry, budget.satsLeft);
  const dispatch = createDispatch({ ...parts, ...ALONE, judge, maxOutputBytes });
  const summaries = createSummaries({ ...parts, maxTokens });
  const answering = {
    ...parts,
    dispatch,
    judge,
    summaries,
    maxTurns,
    pubkey: "",
    metered: budget.metered,
    isStreamed: () => isHeard("text"),
  };
  const pipeline = lazily(async () => (await import("./answering.ts")).assistantPipeline(answering, options.system));

  // From a message to a run, and from a run to its outcome.
  const channels = createChannels({ ...parts, outbox: { add: (_, changes) => storage.write(changes) } }, [api]);
  const writeQuestion = createQuestionWriter({ ...parts, relays: () => packs?.network() });
  const worker = createWorker({
    ...parts,
    pipeline: async (run, signal) => (await pipeline())(run, signal),
    handover: ALONE,
    outcomes: createOutcomes({ ...parts, ...NO_TRIGGERS, channels, writeQuestion }),
    runCommand: async (run, signal) =>
      (await import("./commands.ts")).assistantCommands({ ...parts, dispatch })(run, signal),
    // The only notice is of a tool that the model cannot be offered, which is the developer's to hear.
    async notify(text, changes = {}) {
      warn("model_omission", text);
      await storage.write(changes);
    },
  });
  const scheduler = createScheduler(services, journal, worker);
  onStop(() => within(clock, PATIENCE_MS, scheduler.stop()));
  const admit = await openIntake(services, createRecorder(parts));

  threads.onChange(summaries.start);
  threads.onChange(() => emit("change", { what: "history" }));
  await api.start((messages) => admit(messages).finally(scheduler.wake));
  scheduler.wake();
  return { ask: api.ask, ...describeHistory(parts) };
}
