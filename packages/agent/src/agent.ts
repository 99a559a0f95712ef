import type { Effect, Label, Model, Tool, ToolNeed, ToolSet, ToolSpec } from "@didactyl/core";
import type { ModelFetch } from "@didactyl/core/models";
import type { Host, RelayStatus, Transport } from "@didactyl/nostr";
import type { Curve, Signer } from "@didactyl/signer-interface";
import type { SkillDraft } from "@didactyl/skills";
import type { EncodedFile, SavedSkill, SkillFolder } from "@didactyl/skills/tools";
import type { Clock, LocalStorage, WarningCode } from "@didactyl/util";
import type { Audience } from "./audience/options.ts";
import type { Channel } from "./channels/channel.ts";
import type { PaidProvider } from "./credit/providers.ts";
import type { Settings } from "./settings/schema.ts";
import type { Trial } from "./settings/trial.ts";
import type { TriggerLimits } from "./triggers/limits.ts";

/** Makes tools from the little that it may see of the agent. Called once, at start. */
export type ToolPack = (host: Host) => ToolSet | Promise<ToolSet>;

export interface AgentOptions {
  signer: Signer;
  transport: Transport;
  /** An npub, nprofile or hex key. Left out, it comes from `settings` or from the relays. */
  admin?: string;
  /** Further keys of the same person. They count as the admin and share the admin's conversation. */
  owners?: string[];
  /** The default model. Left out, it comes from the `llm` settings. */
  model?: Model;
  tools?: (Tool | ToolPack)[];
  /**
   * `false` leaves out the agent's own tools, with which the model edits skills, changes the model, searches the
   * history and asks other agents. A list keeps those that it names.
   */
  builtInTools?: boolean | string[];
  /** Skills that are in force beside the stored ones. They are never published, and no tool can change or remove them. */
  skills?: SkillDraft[];
  /** Further ways of talking to the agent, besides DMs and `ask`. */
  channels?: Channel[];
  /** Lets strangers talk to the agent. Without it, a stranger's DM reaches no model. */
  audience?: Audience;
  triggerLimits?: TriggerLimits;
  /** Where the journal lives. Without it, the journal ends with the process. */
  storage?: LocalStorage;
  /** Settings that are also kept on the relays: those that differ from the last start's are stored there. */
  settings?: Settings;
  /** Settings that win over all others and are never stored. */
  overrides?: Settings;
  /** Where else to look for people's lists. */
  lookupRelays?: string[];
  /** Who the agent is. It is stored as the `soul` skill whenever it differs from the last start's. */
  soul?: string;
  /** Publish the relay lists (kinds 10002 and 10050) if absent, and follow changes to the transport's relays. */
  announce?: boolean;
  /** Publish a bot's profile (kind 0) with this name if the key has none. With `mayBePersonal`, nor notes or follows. */
  profile?: { name: string; mayBePersonal?: boolean };
  /** The key was just made, so no relay can hold its state and none has to be heard before a first write. */
  newKey?: boolean;
  /**
   * `shared`, the default, agrees with the key's other runtimes through the relays on which one is active.
   * `sole` is always active and writes nothing for that. A `viewer` stays inactive until `takeOver`.
   */
  role?: "shared" | "sole" | "viewer";
  /** Lets the admin's own key control the agent over Nostr, as `@didactyl/agent/remote` and the page do. */
  remote?: boolean;
  /**
   * This runtime may end without `stop`, as a tab does. So each exchange is stored on the relays two seconds after its
   * answer, at the price of one more write.
   */
  mayVanish?: boolean;
  /**
   * Keeps the agent's records in `storage` as plain text, API keys included, so that it starts while a bunker is out of
   * reach. Only for storage that is encrypted.
   */
  keepDecrypted?: boolean;
  /** What the key's other runtimes call this one. */
  runtimeName?: string;
  /** `core`, the default, offers the most used tools and an index of the rest. `none` switches tools off. */
  offer?: "core" | "all" | "none";
  limits?: {
    /** Completions in one run: 40. */
    maxTurns?: number;
    /** One tool result: 65,536, or less if the model's window is small. */
    maxOutputBytes?: number;
    /** One conversation, before its older part is summarised: 24,000, or less if the model's window is small. */
    threadTokens?: number;
  };
  /** Text to keep out of results, answers and events, besides the API keys in the settings. */
  secrets?: string[];
  /** For URLs that come from the model or from outside events. */
  fetch?: typeof fetch;
  /** For the model's endpoints, which only the owner can set. For a voice note, `body` is bytes. */
  modelFetch?: ModelFetch;
  curve?: Curve;
  clock?: Clock;
}

/** A tool that `/allow` lets run with any arguments, for the rest of the thread or only of the run. */
export interface Allowance {
  tool: string;
  until: "thread" | "run";
}

export interface Approval {
  code: string;
  /** As it is sent by DM: `text`, and then the lines that say how to answer. */
  question: string;
  /**
   * What is asked. Show it whole, and not as Markdown. Lines that start with "│" quote text that the agent's own code
   * did not write, and a line of three backticks only fences such a quotation.
   */
  text: string;
  /** What `/allow` would cover. Empty if it is not on offer. */
  allows: Allowance[];
  /** The tool of the first call. */
  tool: string;
  /**
   * The calls that a yes would run, in order, each with its checked arguments as JSON. The model wrote those, perhaps
   * misled, so show them as data. `input` is undefined for a question that an earlier release asked.
   */
  calls: { tool: string; input: unknown }[];
  /** Milliseconds since 1970. */
  expiresAt: number;
}

/** Where an event belongs: `run` is the id of the message or firing, `conversation` is "admin", a key, "skill:D" and the like. */
export interface InRun {
  run: string;
  conversation: string;
  /** The `thread` that `ask` was given. */
  thread?: string;
}

export interface Outcome extends InRun {
  text: string;
  /** `asking` waits for `approval`. All others are final. */
  status: "answered" | "asking" | "limit" | "stopped" | "failed";
  labels: Label[];
  approval?: Approval;
  /** The ids of the earlier runs that this one's DM steered. They have no outcome of their own. */
  steered?: string[];
}

/** Events only report. No secret is in any of them. */
export interface AgentEvents {
  /** A message was admitted and recorded. `askId` is the `id` that `ask` was given. */
  message: (
    event: InRun & { from: string; text: string; via: "nip04" | "nip17" | "api" | (string & {}); askId?: string },
  ) => void;
  /** The answer so far. Listening to this switches streaming on. */
  text: (event: InRun & { text: string }) => void;
  call: (event: InRun & { id: string; tool: string; arguments: string }) => void;
  result: (event: InRun & { id: string; tool: string; success: boolean; result: string; ms: number }) => void;
  outcome: (event: Outcome) => void;
  /** A trigger other than a DM or a chain fired, and its run was recorded. */
  firing: (event: InRun & Firing) => void;
  /** Something was told to the admin unasked, such as a schedule's report. */
  notice: (event: { text: string }) => void;
  /** What `status` or `skills` gives has changed, for a reason that no other event reports. */
  change: (event: { what: "skills" | "triggers" | "settings" | "role" | "history" }) => void;
  /** This runtime became the active one, or stands by. Also during a start. */
  role: (event: Pick<AgentStatus, "role" | "activeElsewhere">) => void;
  /** A relay's state changed. */
  relay: (event: RelayStatus) => void;
  warning: (event: { code: WarningCode; message: string }) => void;
}

export interface AgentStatus {
  pubkey: string;
  npub: string;
  /** Hex. */
  admin?: string;
  model?: string;
  timezone: string;
  /** Only an active runtime takes DMs and fires triggers. `ask` and `call` work in any role. */
  role: "active" | "standby" | "viewer";
  /** The id of this runtime's journal, which stays the same across restarts on one storage. */
  runtime: string;
  /** The name of the runtime that is active in this one's place. */
  activeElsewhere?: string;
  /** The name of the runtime that `takeOver` made stand by, and that `handBack` is for. */
  tookOverFrom?: string;
  /** Set until the relays have shown this home what they hold. Meanwhile, settings that seem missing may not be. */
  loading?: boolean;
  /** Set while the signer refuses or does not answer. What needs it waits meanwhile. */
  signerError?: string;
  relays: RelayStatus[];
  /** The NIP-29 groups that it is in. Left out if there are none. */
  groups?: GroupStatus[];
  /** Runs that are queued or under way. */
  runs: number;
  /** Messages and events that no relay has taken yet. */
  unsent: number;
  /** Set while local storage cannot be written, as on a full disk. All work waits meanwhile. */
  storageError?: string;
  /** The open questions. Answer one with `approve` or `deny`. */
  approvals: Approval[];
  /** Today first, and at most 31 days. */
  usage: DayUsage[];
  /** The token budget in force. */
  dailyTokens: number;
  /** The budget in dollars, if one is set. */
  dailyUsd?: number;
}

export interface GroupStatus {
  relay: string;
  id: string;
  /** Its messages are being received. Only the active runtime listens. */
  listening: boolean;
  /** The relay's own words, if it has refused to let the agent join, read or write. */
  refusal?: string;
}

export interface DayUsage {
  /** As in 2026-03-08, by the agent's time zone. */
  date: string;
  requests: number;
  /** Tokens, as the provider counted them or else estimated. */
  input: number;
  output: number;
  /** The input tokens that the provider read from its cache. */
  cached: number;
  /** What the requests with a known price cost. Undefined if none had one. */
  usd?: number;
  /** The most that the day's payments could cost. */
  sats: number;
  /** The model credit that was bought, with the mint's fees. It is not part of `sats`. */
  thinkingSats?: number;
}

/** A skill, with the fields that skill_create takes, and how it stands. */
export interface SkillState extends SkillDraft {
  /** KIND:PUBKEY:D */
  address: string;
  author: string;
  content: string;
  description: string;
  private: boolean;
  triggers: { trigger: string; filter: string }[];
  tools?: string[];
  llm?: string[];
  adopted: boolean;
  paused: boolean;
  /** Milliseconds since 1970. */
  nextFiring?: number;
  /** True if the model is told of it by its description, and loads it when it is wanted. */
  offered?: boolean;
  /** How many files it has. `skillFiles` gives them. */
  files?: number;
  /** The fields of its file that have no effect here, such as `license`. */
  extra?: Record<string, unknown>;
  /** Broken triggers, and tools that this runtime lacks. */
  problems: string[];
}

/** An entry of the trigger log. */
export interface Firing {
  id: string;
  /** Milliseconds since 1970. */
  at: number;
  skill: string;
  trigger: string;
  late?: boolean;
  status: "waiting" | "skipped" | "answered" | "limit" | "stopped" | "failed";
  /** The start of the final text, or why it was skipped. */
  detail?: string;
  /** How many were skipped for that reason within the hour. */
  count?: number;
}

export interface PastCall {
  id: string;
  tool: string;
  arguments: string;
  /** Empty until there is one. */
  result: string;
  success: boolean;
  /** `denied` and `expired` did not run, for want of an approval. With `stopped`, the run ended before the result. */
  status: "running" | "waiting" | "done" | "failed" | "denied" | "expired" | "stopped";
}

/** A question that is no longer open. */
export interface SettledQuestion {
  code: string;
  /** Its first line. */
  title: string;
  /** `allowed` is by `/allow`. The admin's next message, or `/stop`, leaves it `withdrawn`. */
  ending: "approved" | "allowed" | "denied" | "expired" | "withdrawn";
}

/** One message of the admin's and its answer, or with no `text` a notice or a summary. */
export interface PastExchange {
  id: string;
  at: number;
  kind: "message" | "notice" | "summary";
  text: string;
  calls: PastCall[];
  answer: string;
  labels: Label[];
  /** `working` and `asking` mark a run that has not ended, and has no `answer` yet. */
  status: Outcome["status"] | "working";
  /** Oldest first. */
  questions: SettledQuestion[];
  /** The open question, while the status is `asking`. */
  approval?: Approval;
  /** The `id` that `ask` was given, until the run ends. */
  askId?: string;
}

export interface ToolInfo extends ToolSpec {
  /** `varies` depends on the arguments. */
  effect: Effect | "varies";
  /** Its calls, or with `varies` the usual ones, change nothing. */
  readOnly: boolean;
  /** The most that a result may hold. */
  reads: Label[];
  /** What the tool cannot work without. */
  needs: ToolNeed[];
  group?: string;
  aliases: string[];
}

export interface Preview {
  system: string;
  /** What the `<context>` block ahead of `user` holds. */
  context: string;
  user: string;
  tools: ToolSpec[];
  /** What skill_create would say of the draft. */
  errors: string[];
  warnings: string[];
}

/** In the form of config.json, two levels deep: `{ llm: { model: "small", temperature: null } }`. */
export type SettingsChange = {
  [Name in keyof Settings]?: Name extends "timezone" | "search"
    ? Settings[Name] | null
    : { [Key in keyof NonNullable<Settings[Name]>]?: NonNullable<Settings[Name]>[Key] | null };
};

/** Text that an app sends along with a message, and what it may hold. With no labels, the app vouches for all of it. */
export interface MessageContext {
  text: string;
  labels: Label[];
}

export interface AnswerOptions {
  /**
   * Makes it safe to ask again, as after a lost connection or a restart. For two days, a message with an id that was
   * given before is not run, and gets the outcome of the first.
   */
  id?: string;
  /** Stops this message's run and no other, whether it is queued or under way. The outcome is then `stopped`. */
  signal?: AbortSignal;
}

export interface AskOptions extends AnswerOptions {
  /**
   * Names a conversation of its own, in 1 to 200 characters. Threads run side by side and see nothing of each other.
   * A named one is kept in local storage alone.
   */
  thread?: string;
  /**
   * What the model should know for this message, such as the note on the screen. It never counts as typed. A plain
   * string counts as foreign and private, so the run asks before it acts.
   */
  context?: string | MessageContext;
  /** Takes a leading slash as text, and not as a command. */
  literal?: boolean;
}

/** A model with tools, behind the gate, for one user. All but `start`, `stop` and `on` need it to be started. */
export interface Assistant {
  /** Reads the storage, and resumes the runs that were unfinished. */
  start(): Promise<void>;
  /** Unfinished runs stay in the journal and resume at the next start. */
  stop(): Promise<void>;
  /** Writes as the user, or for an agent as its admin. The answer comes back here and is not sent. */
  ask(text: string, options?: AskOptions): Promise<Outcome>;
  /**
   * Lets the calls of a question run, in whichever thread, and gives the run's next outcome. That is `failed` if the
   * question is no longer open. With `allow`, the approval's `allows` take force too.
   */
  approve(code: string, options?: AnswerOptions & { allow?: boolean }): Promise<Outcome>;
  /** Refuses the calls of a question. The model is told so, and its run goes on to the next outcome. */
  deny(code: string, options?: AnswerOptions): Promise<Outcome>;
  /**
   * A thread, by default the main one, oldest first, and then its runs that have not ended. In an agent's main thread,
   * someone else's run is among those, as a notice, once a question of its has been settled.
   */
  history(options?: Pick<AskOptions, "thread">): PastExchange[];
  /** The names of the threads that are not empty, besides the main one. */
  threads(): string[];
  /** Returns a function that ends the listening. */
  on<Name extends keyof AgentEvents>(name: Name, listener: AgentEvents[Name]): () => void;
}

/** An assistant with a Nostr key of its own, an inbox, skills and triggers. */
export interface Agent extends Assistant {
  /** Resolves once state is loaded and messages are being received. A dead relay delays it by a few seconds. */
  start(): Promise<void>;
  /** Stops listening and publishes what is pending. Unfinished runs stay in the journal and resume at the next start. */
  stop(): Promise<void>;
  /**
   * Runs a tool outside the conversation, as if the admin had approved the call. Gives its JSON result. A call with
   * `as: "admin"` asks all the same: the result then has the `approval`, which the admin also gets by DM.
   */
  call(
    tool: string,
    input?: object,
  ): Promise<{ success: boolean; error?: string; approval?: Approval; [field: string]: unknown }>;
  /** Runs a slash command such as `/relays add URL` outside the conversation, so it withdraws no open question. */
  command(line: string): Promise<Outcome>;
  /** Fires a skill's webhook trigger, and resolves once the run is recorded. The body counts as foreign text. */
  fire(d: string, body: string): Promise<{ run: string }>;
  /** Makes this the active runtime. The one that was stands by. Rejects if no relay answers. */
  takeOver(): Promise<void>;
  /** Lets a runtime that stands by become the active one. If none does within 15 seconds, this one goes on and rejects. */
  handBack(): Promise<void>;
  status(): AgentStatus;
  /** The settings in force, API keys, `admin.bunker` and `wallet.nwc` included. */
  settings(): Settings;
  /**
   * Changes settings as their owner, and stores them on the relays. What is left out stays, and null removes.
   * Moving the model's address removes its key unless one is given. `search` and `llm.transcription` are replaced whole.
   */
  configure(change: SettingsChange): Promise<void>;
  /** Tries the model that this change of `llm` would give, with the agent's own tools. Nothing is stored. */
  tryModel(llm?: SettingsChange["llm"]): Promise<Trial>;
  /** The models that the server offers, after this change of `llm`. Nothing is stored. */
  listModels(llm?: SettingsChange["llm"]): Promise<string[]>;
  /** The providers that sell inference for ecash: those announced on the agent's relays, or the one at `address`. */
  listProviders(address?: string): Promise<PaidProvider[]>;
  /** The adopted skills in order, then the agent's other own ones. */
  skills(): SkillState[];
  /** Stores a skill with its files and adopts it, in place of one of that name. It counts as the admin's own act. */
  importSkill(folder: SkillFolder): Promise<SavedSkill>;
  /** The files of the skill with this address or name. Rejects if they cannot be found. */
  skillFiles(skill: string): Promise<EncodedFile[]>;
  /** A pack's `onDemand` tools are listed once they have loaded. */
  tools(): ToolInfo[];
  /** The last 200 firings, oldest first. */
  firings(): Firing[];
  /**
   * The prompt that this message from the admin would get, apart from the thread. With `skill`, the prompt of that
   * skill's run: a draft, laid over the skill with the same `d` if there is one.
   */
  preview(text: string, skill?: SkillDraft): Promise<Preview>;
}
