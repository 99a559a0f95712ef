// The root of an agent. Each part is made from parts above it, and is handed only what it uses. Where an earlier part
// must reach a later one, the later one listens to it, under "Reactions" at the end.
import { openSkills } from "@didactyl/skills";
import { memoryStorage, messageOf, systemClock, within } from "@didactyl/util";
import type { Agent, AgentOptions } from "./agent.ts";
import { createQuestionWriter } from "./approvals/question.ts";
import { createArchive } from "./archive/archive.ts";
import { createAsAdminOnDemand } from "./as-admin/on-demand.ts";
import { type ApiChannel, createApiChannel } from "./channels/api.ts";
import { openAwaitedAnswers } from "./channels/awaited-answers.ts";
import { createChannels } from "./channels/channels.ts";
import { openDmChannel } from "./channels/dm.ts";
import { createDmSender } from "./channels/dm-sender.ts";
import { createQuotes } from "./channels/quotes.ts";
import { createRoomsOnDemand } from "./channels/rooms/on-demand.ts";
import { limitsOf } from "./common-options.ts";
import { createCreditOnDemand } from "./credit/on-demand.ts";
import { describeHistory } from "./describe-history.ts";
import type { Events } from "./events.ts";
import { describeSkills, describeStatus, describeTools } from "./inspection.ts";
import { createAdmission } from "./intake/admission.ts";
import { openDrops } from "./intake/drops.ts";
import { createJobsOnDemand } from "./jobs/on-demand.ts";
import { lazily } from "./lazily.ts";
import type { OnStop } from "./lifecycle.ts";
import { openBudget } from "./models/budget.ts";
import { createModels } from "./models/models.ts";
import { openOmissions } from "./models/omissions.ts";
import { watchSpending } from "./models/spending-record.ts";
import { activate } from "./presence/activation.ts";
import { createHandover } from "./presence/handover.ts";
import { openPresence } from "./presence/presence.ts";
import { createStandby } from "./presence/standby.ts";
import { createProfileTask } from "./profile.ts";
import { openPackTexts } from "./prompt/pack-texts.ts";
import { listenOnNostr } from "./remote/nostr-listener.ts";
import { createRetriedTask } from "./retry.ts";
import { openJournal } from "./runs/journal.ts";
import { createNotices } from "./runs/notices.ts";
import { outcomeSoFar } from "./runs/outcome-so-far.ts";
import { createOutcomes } from "./runs/outcomes.ts";
import { createScheduler } from "./runs/scheduler.ts";
import { STOPPED } from "./runs/schema.ts";
import { createWorker } from "./runs/worker.ts";
import { checkedPatch } from "./settings/paths.ts";
import { connectSkillFiles } from "./skill-files.ts";
import { openState } from "./state.ts";
import { watchStorage } from "./storage-health.ts";
import { openHistory } from "./threads/history.ts";
import { createSummaries } from "./threads/summary.ts";
import { createThreads } from "./threads/threads.ts";
import { builtInTools } from "./tools/built-in.ts";
import { createHost } from "./tools/host.ts";
import { openToolbox } from "./tools/toolbox.ts";
import { createFirings } from "./triggers/firings.ts";
import { createTriggerObserver } from "./triggers/observer.ts";
import { createExtrasOnDemand } from "./triggers/on-demand.ts";
import { openTriggerState } from "./triggers/state.ts";
import { createTriggers } from "./triggers/triggers.ts";
import { createWatchers } from "./triggers/watchers.ts";

/** How long a start, or a step of a stop, waits for a relay that says nothing. */
const PATIENCE_MS = 2000;

type BuiltOnThese =
  "start" | "stop" | "on" | "ask" | "approve" | "deny" | "call" | "command" | "tryModel" | "listModels";

export interface StartedAgent extends Omit<Agent, BuiltOnThese> {
  api: ApiChannel;
  /** Offers `agent` to its admin over Nostr. Returns a function that ends this. */
  offerOverNostr(agent: Agent): () => void;
}

export async function startAgent(
  options: AgentOptions,
  { emit, isHeard }: Events,
  onStop: OnStop,
): Promise<StartedAgent> {
  const { maxTurns, maxOutputBytes, threadTokens } = limitsOf(options);

  // What is stored, here and on the relays.
  const disk = watchStorage(options.storage ?? memoryStorage(), options.clock ?? systemClock, (code, message) =>
    emit("warning", { code, message }),
  );
  onStop(disk.stop);
  const state = await openState({ ...options, storage: disk.storage }, emit, onStop);
  const { network, seen, store, records, settingsStore, ownRelays, people, redact, timezone } = state;
  const { pubkey, storage, clock, warn, stopping } = network;
  const settings = settingsStore.current;
  const onStopBriefly = (cleanup: () => Promise<unknown>): void => onStop(() => within(clock, PATIENCE_MS, cleanup()));
  const journal = await openJournal(storage, clock);
  const triggerState = await openTriggerState(storage);
  const awaited = await openAwaitedAnswers({ storage, clock });
  const audienceShare = (): number => options.audience?.budgetShare ?? (people.admins().length > 0 ? 0.5 : 1);
  const omissions = await openOmissions({ storage, warn });
  await state.load(PATIENCE_MS);
  onStopBriefly(store.idle);
  const presence = await openPresence({ network, store, records, emit }, options);
  const { isActive, runtime } = presence;
  const shared = watchSpending({ store, records, clock, timezone, warn, runtime });
  const budget = await openBudget({ storage, clock, settings, timezone, warn, audienceShare, shared });

  // Who is talked to.
  const quotes = createQuotes({ storage, clock, people, redact });
  const sender = createDmSender({ network, people, redact, seen, quotes });
  const { toAdmin, compose } = sender;
  const hasAudience = options.audience !== undefined;
  const rooms = createRoomsOnDemand({ network, store, records, people, settingsStore, seen });
  const dms = await openDmChannel({ network, people, settings, seen, quotes, sender, awaited, rooms, hasAudience });
  const ownThreads = createThreads({ storage, clock }, threadTokens);
  const adminThread = await ownThreads.openOwn();
  const api = createApiChannel(people.admin, (id) => outcomeSoFar(id, journal, ownThreads));
  const channels = createChannels({ outbox: network.outbox, warn, journal }, [
    dms,
    api,
    ...rooms.channels,
    ...(options.channels ?? []),
  ]);
  for (const channel of channels.all) if (channel.local) onStop(() => channel.stop?.());
  const handover = createHandover({ network, store, records, journal, channels, presence });
  onStopBriefly(() => presence.release(handover.firedHereUntil()));
  // Before the release, as the next runtime goes by what the relays show.
  onStopBriefly(() => store.idle().then(() => network.outbox.flush(PATIENCE_MS / 2)));

  // What was said.
  const isLoaded = (): boolean => !state.health().loading;
  const paying = { network, records, settingsStore, budget, isActive, isLoaded, fetch: options.fetch };
  const credit = createCreditOnDemand({ ...paying, modelFetch: options.modelFetch });
  const models = createModels({ clock, warn }, settingsStore, options, credit);
  const archive = createArchive({ network, store, records }, adminThread);
  const history = await openHistory({ network, store, records, emit }, adminThread, archive, options.mayVanish);
  onStopBriefly(history.flush);
  const summaries = createSummaries({ storage, clock, stopping, warn, models, budget, maxTokens: threadTokens });
  const notices = createNotices({ clock, emit, redact, toAdmin, channels, adminThread });
  const { notify } = notices;
  const drops = await openDrops({ storage, clock, warn, stopping, notify, isActive });
  onStop(drops.flush);

  // Skills, their triggers, and tools.
  const { fetch } = options;
  const asAdmin = createAsAdminOnDemand({
    network,
    store,
    records,
    settings,
    timezone,
    redact,
    notify,
    isActive,
  });
  const host = createHost({
    network,
    people,
    settings,
    timezone,
    store,
    records,
    compose,
    fetch,
    asAdmin: asAdmin.load,
    isActive,
    isActiveAnywhere: () => presence.isActive() || presence.status().activeElsewhere !== undefined,
  });
  const stored = await openSkills(host, { seed: options.soul, notify });
  const given = options.skills?.length
    ? (await import("./given-skills.ts")).withGivenSkills(
        { pubkey, people, clock, timezone, warn },
        stored,
        options.skills,
      )
    : undefined;
  const skills = given?.skills ?? stored;
  const firings = createFirings(
    { storage, clock, emit, redact, journal, triggerState, skills, drops },
    options.triggerLimits,
  );
  const background = { network, records, journal, redact, notify, isActive };
  const jobs = createJobsOnDemand({ ...background, ...notices, store, people, channels, threads: ownThreads, budget });
  const extras = createExtrasOnDemand({ ...background, host, skills, firings });
  const agentAsk = { pubkey, clock, people, journal, sender, awaited };
  const builtIn = {
    people,
    host,
    skills,
    archive,
    agentAsk,
    jobs,
    extras,
    rooms,
    settings,
    models,
  };
  const toolbox = await openToolbox(
    options,
    emit,
    (pack) => pack(host),
    (soFar) => builtInTools(builtIn, soFar, options.builtInTools),
  );
  onStop(() => Promise.all(toolbox.packs.map(async (pack) => pack.stop?.())));
  const watching = { network, store, storage, people, timezone, seen, toolbox, onPeopleChange: state.onChange };
  const watchers = createWatchers({ ...watching, ...firings }, options.triggerLimits);
  const triggers = createTriggers({ network, timezone, emit, triggerState, skills, firings, watchers });
  const observeTriggers = createTriggerObserver({ ...watching, skills }, options.triggerLimits);
  const standby = createStandby({
    network,
    store,
    people,
    handover,
    observeTriggers,
    rooms,
    askHolder: presence.askHolder,
  });
  const skillFiles = connectSkillFiles({ host, skills, toolbox, redact });
  await given?.check(toolbox);
  const audience =
    options.audience &&
    (await (
      await import("./audience/audience.ts")
    ).openAudience(
      {
        ...{ pubkey, people, storage, clock, timezone, emit, redact, warn, stopping },
        ...{ journal, seen, drops, budget, toolbox, threadTokens, threads: ownThreads },
      },
      options.audience,
      options.soul,
    ));
  const threads = audience?.threads ?? ownThreads;
  const { beforeEffect, wasAnswered } = handover;
  const calling = {
    clock,
    emit,
    redact,
    beforeEffect,
    toolbox,
    journal,
    budget,
    maxOutputBytes,
    mayAsk: audience?.mayAsk,
  };

  // How a message is answered.
  const packTexts = await openPackTexts({ storage, warn }, toolbox.packs);
  const answering = lazily(async () =>
    (await import("./runs/answering.ts")).createAnswering({
      storageError: disk.error,
      ...calling,
      ...{ pubkey, people, timezone, warn, skills, packTexts, threads, summaries, models, omissions, maxTurns },
      ...{ settings, modelFetch: options.modelFetch, count: budget.count },
      ...{ storage, sender, outbox: network.outbox, handover },
      metered: budget.metered,
      savedState: async (run, matched) => (await extras.load()).state.show(run, matched),
      isStreamed: () => isHeard("text"),
    }),
  );

  const roomPlanner = lazily(async () =>
    (await import("./channels/rooms/plan.ts")).createRoomPlanner(
      { network, people, timezone, redact, toolbox, models, rooms: await rooms.load(), refreshed: dms.refreshed },
      options,
    ),
  );

  // How a command is answered.
  const status = describeStatus({
    network,
    people,
    settings,
    timezone,
    journal,
    budget,
    models,
    presence,
    history,
    health: state.health,
    groups: rooms.status,
    storageError: disk.error,
  });
  const skillStates = describeSkills({ skills, triggers, firings, toolbox });
  const commands = lazily(async () =>
    (await import("./commands/built-in.ts")).builtInCommands({
      ...{ network, storage, timezone, settings, settingsStore, ownRelays, publishLists: state.publishLists },
      ...{ status, budget, threads, models, skills, triggerState, skillStates, calling, jobs, extras, asAdmin, credit },
    }),
  );

  // From a message to a run, and from a run to its outcome.
  const writeQuestion = createQuestionWriter({ pubkey, clock, people, redact, toolbox, relays: () => network });
  const outcomes = createOutcomes({
    writeQuestion,
    clock,
    emit,
    redact,
    toAdmin,
    followUpOf: (run, end) => (run.job ? jobs.followUpOf(run, run.job, end) : firings.followUpOf(run, end)),
    journal,
    threads,
    channels,
    notices,
  });
  const worker = createWorker({
    ...{ clock, journal, handover, outcomes, notify, budget, omissions, jobs },
    async pipeline(run, signal) {
      // An audience may have been switched off since its message came. An admin who ruled on it is waiting for an answer.
      if (run.origin === "audience" && !audience) return { ...STOPPED, isSilent: !run.approver };
      if (run.asker?.room) await (await roomPlanner())(run, run.asker, signal);
      else if (run.origin === "audience") await audience?.plan(run);
      return extras.watching((await answering()).pipeline, toolbox)(run, signal);
    },
    runCommand: async (run, signal) => (await commands())(run, signal),
  });
  const scheduler = createScheduler({ clock, warn }, journal, worker);
  onStopBriefly(scheduler.stop);
  const { wake } = scheduler;
  const admit = createAdmission({
    storage,
    clock,
    people,
    emit,
    redact,
    warn,
    timezone,
    settings,
    journal,
    seen,
    notify,
    wasAnswered,
    admitStranger: audience?.admit,
    wake,
  });

  // Reactions.
  /** A grant can be checked only against all the tools. */
  function loadToolsIfGranted(): void {
    if (!skills.peek().adopted.some(({ grant }) => grant?.length)) return;
    toolbox.load().catch((error) => warn("tools", `The tools could not be loaded: ${messageOf(error)}`));
  }
  for (const listener of [dms.refresh, rooms.refresh, triggers.refresh, wake, credit.sync]) state.onChange(listener);
  for (const listener of [loadToolsIfGranted, triggers.refresh]) skills.onChange(listener);
  skills.onChange(() => emit("change", { what: "skills" }));
  state.onConnect(presence.retry);
  awaited.onNewSender(dms.refresh);
  firings.onFire(wake);
  for (const listener of [wake, jobs.sync]) jobs.onStart(listener);
  outcomes.onEnd(({ job }) => job && jobs.sync());
  skills.onChange(extras.sync);
  for (const listener of [jobs.sync, extras.sync, asAdmin.sync, credit.sync]) triggers.onStart(listener);
  threads.onChange((thread) => thread === adminThread && history.saveSoon());
  threads.onChange(summaries.start);
  outcomes.onEnd(handover.onRunEnd);
  outcomes.onEnd(({ firing }) => firing?.type === "at" && triggers.removeSpent());
  credit.connect({ notify, toolbox });
  await rooms.connect({ notify, onNewRoom: dms.refresh, answeredSince: dms.answeredSince });

  loadToolsIfGranted();
  if (options.role !== "viewer") {
    state.publish();
    createRetriedTask(network, "Storing the soul", skills.storeSeed).start();
    if (options.profile) {
      const profile = createProfileTask(network, store, { ...options.profile, newKey: options.newKey });
      state.onConnect(profile.retryNow);
      profile.start();
    }
  }
  await activate({
    clock,
    warn,
    presence,
    handover,
    standby,
    history,
    outbox: network.outbox,
    seen,
    channels: channels.all,
    admit,
    triggers,
    scheduler,
    onStop,
  });

  const previewParts = { pubkey, people, clock, timezone, redact, stopping, skills, toolbox };
  return {
    status,
    skills: skillStates,
    ...skillFiles,
    firings: triggerState.log,
    tools: () => describeTools(toolbox),
    ...describeHistory({ threads, journal, clock, redact }),
    async preview(text, skill) {
      const [{ planner }, { preview }] = await Promise.all([answering(), import("./prompt/preview.ts")]);
      return preview({ ...previewParts, planner }, text, skill);
    },
    listProviders: async (address) => (await credit.load()).listProviders(address),
    fire: triggers.webhook,
    takeOver: presence.takeOver,
    async handBack() {
      // First, as the next runtime goes by what the relays show.
      await within(clock, PATIENCE_MS, history.flush()).catch(() => {});
      await network.outbox.flush(PATIENCE_MS);
      await presence.handBack(handover.firedHereUntil);
    },
    settings: () => structuredClone(settings()),
    configure: (change) => settingsStore.change(checkedPatch(change)),
    offerOverNostr: (agent) => listenOnNostr({ agent, network, people, seen, isActive, secrets: options.secrets }),
    api,
  };
}
