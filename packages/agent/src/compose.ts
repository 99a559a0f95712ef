import { openSkills } from "@didactyl/skills";
import { messageOf, within } from "@didactyl/util";
import type { Agent, AgentOptions, Outcome } from "./agent.ts";
import type { Emit } from "./base.ts";
import { openBudget } from "./budget.ts";
import { chore } from "./chore.ts";
import { commander } from "./commands/commands.ts";
import { settingsCommands } from "./commands/settings-commands.ts";
import { skillsCommand } from "./commands/skills-command.ts";
import { stateCommands } from "./commands/state-commands.ts";
import { type Inspection, inspection } from "./inspection.ts";
import { type Admission, createAdmission } from "./intake/admission.ts";
import { openAwaited } from "./intake/awaited.ts";
import { openListener } from "./intake/listener.ts";
import { openJournal } from "./journal/journal.ts";
import { ADMIN } from "./journal/run.ts";
import { createMessenger } from "./messenger.ts";
import { currentModels } from "./models.ts";
import { openDuty } from "./presence/duty.ts";
import { attachmentReader } from "./run/attachments.ts";
import { conclusions } from "./run/conclude.ts";
import { dispatcher } from "./run/dispatch.ts";
import { openOmissions } from "./run/omissions.ts";
import { openPackTexts } from "./run/pack-texts.ts";
import { planner } from "./run/prompt.ts";
import { promptBuilder } from "./run/request.ts";
import { createRunner } from "./run/runner.ts";
import { thinker } from "./run/think.ts";
import { checkedPatch } from "./settings/paths.ts";
import { openState } from "./state.ts";
import { openHistory } from "./threads/history.ts";
import { createSummaries } from "./threads/summary.ts";
import { openThreads, type Thread } from "./threads/threads.ts";
import { agentAskTool } from "./tools/agent-ask.ts";
import { hostFor, openToolbox } from "./tools/toolbox.ts";
import { createFirings } from "./triggers/firings.ts";
import { openLedger } from "./triggers/ledger.ts";
import { createTriggers } from "./triggers/triggers.ts";

/** How long a start waits for a relay that says nothing. */
const STATE_PATIENCE_MS = 2000;
const STOP_PATIENCE_MS = 2000;

/** What `createAgent` lends to the agent that it starts. */
export interface Shell {
  emit: Emit;
  isStreamed(): boolean;
  resolve(message: string, outcome: Outcome): void;
  /** These are run last first. */
  onStop(undo: () => unknown): void;
}

export interface Started extends Inspection, Pick<Agent, "fire" | "takeOver" | "settings" | "configure"> {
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
  const { storage, clock } = base;
  const journal = await openJournal(storage);
  const budget = await openBudget(base);
  const ledger = await openLedger(storage);
  const awaited = await openAwaited(base, () => listener.refresh());
  await state.load(STATE_PATIENCE_MS);
  onStop(() => within(clock, STOP_PATIENCE_MS, store.idle()));
  const duty = await openDuty(state, journal, options, () => ({ listener, triggers, runner }));
  onStop(() => within(clock, STOP_PATIENCE_MS, duty.presence.release()));
  const { presence, handover, isOurs, beforeEffect } = duty;
  const messenger = createMessenger(base, seen);
  const models = currentModels(base, portable, options);

  const threads = openThreads(storage, clock, threadTokens);
  const thread = await threads.open(ADMIN);
  const history = await openHistory(base, store, records, thread);
  await history.load();
  onStop(() => within(clock, STOP_PATIENCE_MS, history.flush()));
  const keep = (changed: Thread): void => void (changed === thread && history.touch());
  const summaries = createSummaries(base, { models, budget, maxTokens: threadTokens, onThreadChange: keep });
  function onThreadChange(changed: Thread): void {
    keep(changed);
    summaries.start(changed);
  }

  const conclude = conclusions(base, {
    ...{ journal, threads, messenger, resolve, onThreadChange },
    sequelOf: (run, end) => firings.sequelOf(run, end),
    onEnd(run) {
      handover.end(run);
      if (run.firing?.type === "at") triggers.tidy();
    },
  });
  const host = hostFor(base, { store, records, messenger, isActive: presence.holds }, options);
  const skills = await openSkills(host, { seed: options.soul, notify: conclude.notify });
  const firings = createFirings(base, { journal, ledger, skills, wake: () => runner.wake() });
  const triggers = createTriggers(base, { journal, seen, ledger, skills, firings });
  const { toolbox, packs } = await openToolbox(base, host, models, options, [
    async (tools) => (await import("@didactyl/skills/tools")).skillTools({ host, skills, tools }),
    async () => ({
      tools: [agentAskTool(base, { journal, messenger, awaited })],
      groups: { agents: "ask another agent" },
    }),
  ]);
  onStop(() => Promise.all(packs.map(async (pack) => pack.stop?.())));

  const dispatch = dispatcher(base, { registry: toolbox.registry, journal, budget, maxOutputBytes, beforeEffect });
  const packTexts = await openPackTexts(base, packs);
  const omissions = await openOmissions(base);
  const plan = planner(base, { skills, toolbox, packTexts, models, dispatch });
  const attachments = attachmentReader(base, packs);
  const think = thinker(base, {
    attachments,
    journal,
    threads,
    models,
    budget,
    toolbox,
    plan,
    buildPrompt: promptBuilder({ toolbox, attachments, packTexts, summaries, redact: base.redact }),
    omissions,
    dispatch,
    maxTurns,
    isStreamed,
  });
  const inspect = inspection(base, {
    journal,
    budget,
    models,
    skills,
    ledger,
    firings,
    triggers,
    toolbox,
    plan,
    thread,
    standing: presence.standing,
  });
  const commands = {
    ...stateCommands(base, { status: inspect.status, budget, threads, onThreadChange }),
    ...settingsCommands(base, { portable, models, ownRelays, publishLists: state.relayLists.run }),
    ...skillsCommand(base, { skills, ledger, states: inspect.skills }),
  };
  const obey = commander(commands, toolbox, dispatch);
  const runner = createRunner(base, { journal, budget, omissions, conclude, think, obey, handover, isOurs });
  onStop(() => within(clock, STOP_PATIENCE_MS, runner.stop()));

  const admission = createAdmission(base, {
    journal,
    seen,
    messenger,
    conclude,
    awaited,
    wasAnswered: handover.wasAnswered,
    wake: runner.wake,
  });
  const listener = await openListener(base, { seen, messenger, admission, awaited });
  onStop(listener.stop);
  onStop(triggers.stop);
  onStop(duty.end);
  if (options.role !== "viewer") {
    state.publish();
    chore(base, "Storing the soul", skills.storeSeed).start();
  }

  /** A grant can be checked only against all the tools. */
  function loadIfGranted(): void {
    if (!skills.peek().adopted.some(({ grant }) => grant?.length)) return;
    toolbox.load().catch((error) => base.warn("tools", `The tools could not be loaded: ${messageOf(error)}`));
  }
  loadIfGranted();
  skills.onChange(loadIfGranted);

  function refresh(): void {
    listener.refresh();
    triggers.refresh();
    runner.wake();
  }
  state.onChange(refresh);
  skills.onChange(() => {
    triggers.refresh();
    emit("change", { what: "skills" });
  });
  await duty.start();
  return {
    ...inspect,
    fire: triggers.webhook,
    takeOver: presence.takeOver,
    settings: () => structuredClone(portable.current()),
    configure: (change) => portable.change(checkedPatch(change)),
    fromApi: admission.fromApi,
  };
}
