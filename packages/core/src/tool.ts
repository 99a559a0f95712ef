import { DidactylError } from "@didactyl/util";
import type * as z from "zod";
import { withZodInput } from "./any-schema.ts";
import type { CallDescription } from "./description.ts";
import type { BlobStore, SkillFolders } from "./file-ports.ts";
import { badInput, jsonSchemaOf } from "./input.ts";
import type { ArgumentsOf, JsonSchema, StandardSchema } from "./input-types.ts";
import type { ToolSpec } from "./model.ts";
import type { Purse } from "./purse.ts";

export const EFFECTS = ["none", "fetch", "store", "send", "control", "spend"] as const;
/**
 * What a call does, as far as the gate is concerned.
 *
 * - `none`: only reads.
 * - `fetch`: reads from an address that the model may have chosen.
 * - `store`: writes to the agent's own private state, such as its memory.
 * - `send`: publishes something, or sends someone a message.
 * - `control`: changes how the agent behaves, or destroys something.
 * - `spend`: pays money.
 */
export type Effect = (typeof EFFECTS)[number];

/** `foreign`: text by anyone but the admin or the agent. `private`: memory, DMs, files and the like. */
export type Label = "foreign" | "private";

/**
 * Something that a tool cannot work without. An app that lacks it should not offer the tool.
 *
 * - `nip44`: a signer that has NIP-44 encryption.
 * - `running`: the agent that is running and holds the journal, not a second viewer of the same home.
 */
export type ToolNeed = "nip44" | "running";

/** What one call would do, for the gate to judge. */
export interface Action {
  effect: Effect;
  /** URLs or addresses of the model's choosing that the call reaches, exactly as it wrote them. */
  reaches?: string[];
  /** It hands text of the model's choosing to a service that the owner chose, as a web search does. */
  discloses?: boolean;
  /** For `send`: the only people that it goes to. Leave it out for anything public. */
  recipients?: string[];
  /** For `spend`: the most that it can cost, fees included. */
  sats?: number;
  /** For `spend`: whoever pays adds fees that cannot be limited, so `sats` is without them. */
  hasUnknownFees?: boolean;
  /** If set, the admin is always asked first, and is given this as the reason. */
  confirm?: string;
  /** For `control`: the admin may allow this tool for the rest of a run, as suits a shell or a file tool. */
  allowable?: boolean;
  /** A fact for the approval question that the arguments do not show. */
  detail?: string;
  /**
   * The exact thing that the call will do, as JSON, where the arguments do not settle that. Show it in `detail`. Such a
   * call always asks, even if the admin typed it, and `run` gets the value that they said yes to as `call.approved`.
   */
  prepared?: unknown;
  /** `prepared` rests on something that may change. It is worked out again after a yes, and if it differs, asks again. */
  mayGoStale?: boolean;
}

/** What a tool's `effect` may ask, since it runs before the gate has judged the call. */
export interface EffectContext {
  /** Whether the run could send these texts of the model's choosing to someone's server without asking. */
  mayDisclose(texts: string[]): boolean;
}

/** What a tool's `run` is handed besides its arguments. */
export interface CallContext {
  /** The id of the run that makes the call. */
  run: string;
  /**
   * The key, in hex, that signed the message or event behind the run. The model cannot choose it, so look up a person's
   * data by this and never by an argument. Undefined if no key did, as for a schedule or a webhook.
   */
  sender?: string;
  /** The run's conversation, as events name it: "admin", "audience:KEY", "skill:D" and the like. Agents set it. */
  conversation?: string;
  /** The run is a background job, so nobody is waiting for the call. */
  isBackground?: boolean;
  /** The action's `prepared`, once the admin has approved it. Only agents and assistants set it. */
  approved?: unknown;
  /** Fires on `/stop`, on shutdown and at the tool's time limit. */
  signal: AbortSignal;
  /** What the run has read so far. */
  labels: readonly Label[];
  /** An agent shows its model a longer result in parts, and other callers cut it. A tool that can page should. */
  maxOutputBytes: number;
  /** Sets the labels of this call's result, in place of the tool's declared `reads`. The last call counts. */
  reads(labels: Label[]): void;
  /**
   * Runs `produce` and records its JSON value under `name`. If the call is resumed after a crash, it returns the
   * recorded value instead, so that for example a second event is not signed.
   */
  once<Value>(name: string, produce: () => Value | Promise<Value>): Promise<Value>;
}

export interface Tool<Input = unknown> {
  name: string;
  description: string;
  /** Checks the arguments. `defineTool` takes any kind of schema, and puts this in its place. */
  input: z.ZodType<Input>;
  /** Rewrites the arguments as the model gave them, before `input` checks them. All else sees only the outcome. */
  prepareArguments?(given: unknown): Promise<unknown>;
  /** What a call does. Give a function if that depends on the arguments; if it throws, the call is refused. */
  effect: Effect | { of(input: Input, context?: EffectContext): Action | Promise<Action> }["of"];
  /** Puts a call in plain words, if the admin is asked about it. Without this, the question lists the arguments. */
  describe?(input: Input): CallDescription;
  /** For a tool whose `effect` is a function: some of its calls only read, so contacts may be offered it. */
  oftenReadOnly?: boolean;
  /** What the result may hold. A tool that leaves this out gets both labels. */
  reads?: Label[];
  /** What the tool cannot work without. Left out, it works anywhere. */
  needs?: ToolNeed[];
  /**
   * A plain object is merged into `{"success": true}`; any other value becomes its `result`. To fail the call, throw, or
   * return an object with `success: false`.
   */
  run(input: Input, call: CallContext): unknown;
  /** Tools in a group are offered once `tool_list` has loaded it. Without a group, a tool is always offered. */
  group?: string;
  /** Offered always, although it is in a group. A function is asked for each request. */
  core?: boolean | (() => boolean);
  aliases?: string[];
  /** Its results are instructions to work by, so they do not shrink to a stub when they are old. */
  staysWhole?: boolean;
  /** Safe to run again after a crash, because every effect goes through `call.once` or is idempotent. */
  resumable?: boolean;
  /** 60 seconds unless set. */
  timeoutMs?: number;
  /** The JSON Schema to show the model, where it does not come from `input`. */
  parameters?: Record<string, unknown>;
}

/** What `defineTool` takes. */
export interface ToolDefinition<Input = unknown> extends Omit<Tool<Input>, "input"> {
  /**
   * The schema of an object: a Standard Schema (zod, Valibot, ArkType and others) or a plain JSON Schema. It gives the
   * arguments their type and their check, and is shown to the model.
   */
  input: StandardSchema<Input> | JsonSchema;
}

const NAME = /^[a-zA-Z0-9_-]{1,64}$/;

const badTool = (message: string): DidactylError => new DidactylError("bad_tool", message);

/**
 * Checks a tool's definition, and infers the type of its arguments from `input`. Throws `bad_tool`, with the fix in the
 * message, if the tool could not run.
 *
 * @example
 * const add = defineTool({
 *   name: "add",
 *   description: "Add two numbers.",
 *   input: z.object({ a: z.number(), b: z.number() }),
 *   effect: "none",
 *   reads: [],
 *   run: ({ a, b }) => ({ sum: a + b }),
 * });
 */
export function defineTool<const Schema extends JsonSchema & { type: "object" }>(
  tool: Omit<Tool<ArgumentsOf<Schema>>, "input"> & { input: Schema },
): Tool<ArgumentsOf<Schema>>;
export function defineTool<Input = Record<string, unknown>>(tool: ToolDefinition<Input>): Tool<Input>;
export function defineTool(definition: ToolDefinition): Tool {
  const { name, effect, run } = definition;
  if (typeof name !== "string" || !NAME.test(name)) {
    throw badTool(`"${name}" is no tool name. Use up to 64 letters, digits, _ and -.`);
  }
  if (typeof effect !== "function" && !EFFECTS.includes(effect)) {
    throw badTool(`Give the tool ${name} an effect: one of ${EFFECTS.join(", ")}.`);
  }
  if (typeof run !== "function") throw badTool(`Give the tool ${name} a run function.`);
  return withZodInput(definition);
}

const specs = new WeakMap<Tool, ToolSpec>();

/**
 * A tool as the model sees it: its name, its description and the JSON Schema of its arguments.
 *
 * @example
 * const specs = registry.all().map(specOf);
 */
export function specOf(tool: Tool): ToolSpec {
  try {
    const spec = specs.get(tool) ?? {
      name: tool.name,
      description: tool.description,
      parameters: { properties: {}, ...(tool.parameters ?? jsonSchemaOf(tool.input)), type: "object" },
    };
    specs.set(tool, spec);
    return spec;
  } catch (error) {
    throw badInput(tool, error);
  }
}

/** The labels that a tool's result may carry. A tool that does not say is assumed to return both. */
export function readsOf(tool: Pick<Tool, "reads">): Label[] {
  return tool.reads ?? ["foreign", "private"];
}

/** What a message's files hold. The run that reads it counts as having read foreign and private text. */
export interface Attached {
  /** Added to the message: a file's text, or a note on what it is or why it could not be read. */
  text: string;
  /** `data:` URLs. */
  images: string[];
  /**
   * Sound for the agent to transcribe. If there is nothing else, the transcript alone labels the run. `extension` names
   * the format, and `note` is a sentence in the pack's own words, such as where the file was saved.
   */
  recordings?: { bytes: Uint8Array; extension: string; note?: string }[];
}

/** What a tool pack gives the agent. */
export interface ToolSet {
  tools: Tool[];
  /** One line for each group of tools, for the index that the model reads. */
  groups?: Record<string, string>;
  /**
   * What the owner has yet to set up, and how: a sentence under the name of a group, or of a tool that is absent until
   * then. The index leaves such a group out, and a call that names the group or the tool gets the sentence.
   */
  notSetUp?(): Record<string, string>;
  /** Private text for the admin's prompt, such as the newest memories. It is never foreign. */
  prompt?(): Promise<string>;
  /**
   * Whether a text that `prompt` returned earlier is still true, even if it is no longer complete. While it is, a
   * thread keeps that text in its system prompt, which providers cache, and new lines are added to the next message.
   * Without this function, every change rewrites the system prompt.
   */
  promptHolds?(text: string): Promise<boolean>;
  /**
   * Private text that bears on one message, such as the memories that match it: a title, then a line for each. It is
   * never foreign. Lines that the thread has not shown yet come with the message, and `promptHolds` covers them too.
   */
  recall?(message: string): Promise<string>;
  /** As a tool's `prepareArguments`, but an agent applies it to the calls of every pack's tools. */
  prepareArguments?(given: unknown): Promise<unknown>;
  /** The files marked as foreign that this run could read, for its approval questions to name. */
  markedFilesRead?(run: string): string[];
  /**
   * Slash commands for the admin, by name. `run` gives the answer or throws it, and may be run again after a crash. A
   * reply can show the answer to the model, so one that holds foreign or private text must say so with `call.reads`.
   */
  commands?: Record<
    string,
    { help: string; run(rest: string, call: Pick<CallContext, "reads">): string | Promise<string> }
  >;
  /**
   * Reads what a message from the admin links to, or gives undefined if it has no attachment. `file` holds the
   * tags of a kind 15 message, whose text is the file's URL. It may be called again for a resumed run.
   */
  attachments?(message: { text: string; file?: string[][] }, signal: AbortSignal): Promise<Attached | undefined>;
  /** The relays, besides the agent's, that a subscription to these people should ask, each with whom to ask it about. */
  relaysOf?(authors: string[], signal: AbortSignal): Promise<Map<string, string[]>>;
  /** Servers for the files of skills that are too large for relays. */
  blobs?: BlobStore;
  /** A wallet from which the agent buys model credit (`llm.pay`), and which takes pasted tokens. */
  purse?(): Promise<Purse>;
  /** A place where the shell can reach the files of skills. */
  skillFolders?: SkillFolders;
  /**
   * For tools that are discovered after the start: the pack calls `add` with them, which throws if a name is taken.
   * `dropped` names tools of the pack's that are gone, or that these replace.
   */
  later?(add: (tools: Tool[], dropped?: string[]) => void): void;
  /** The rest of the pack, whose code loads only when a run, a command or a skill's grant first needs a tool. */
  onDemand?(): Promise<ToolSet>;
  stop?(): void | Promise<void>;
}
