// What a client may call, with each argument checked.
import { DidactylError } from "@didactyl/util";
import * as z from "zod";
import type { Agent, SettingsChange } from "../agent.ts";
import { askSchema } from "../asking.ts";
import { withKeptKey, withKeptKeys, withKeptLink } from "./stored-keys.ts";

/** Arguments travel as JSON, so one that was left out arrives as null. */
export type Method = (...input: unknown[]) => unknown;

const text = z.string();
const fields = z.record(z.string(), z.unknown());
const id = z.string().max(200);
const askOptions = askSchema.extend({ id: id.optional() });
const draft = z.looseObject({ d: z.string() });

function given<Value>(schema: z.ZodType<Value>, value: unknown): Value {
  const { data, error } = schema.safeParse(value ?? undefined);
  if (error) throw new DidactylError("bad_arguments", z.prettifyError(error));
  return data;
}

export function methodsOf(agent: Omit<Agent, "start" | "stop">): Record<string, Method> {
  // The agent checks a change of settings itself.
  const llmChange = (llm: unknown): SettingsChange["llm"] =>
    withKeptKeys(given(fields.optional(), llm), agent.settings()) as SettingsChange["llm"];
  const ask: Method = (message, options) => agent.ask(given(text, message), given(askOptions.optional(), options));
  return {
    ask,
    // An older agent would drop the options that it does not know. Under this name it refuses the call instead.
    askWith: ask,
    // A signal that has fired stops the message with this id, and sends none.
    abort: (options) => agent.ask("", { ...given(askSchema.extend({ id }), options), signal: AbortSignal.abort() }),
    call: (tool, input) => agent.call(given(text, tool), given(fields.optional(), input)),
    command: (line) => agent.command(given(text, line)),
    fire: (d, body) => agent.fire(given(text, d), given(text, body)),
    takeOver: () => agent.takeOver(),
    handBack: () => agent.handBack(),
    preview: (message, skill) => agent.preview(given(text, message), given(draft.optional(), skill)),
    importSkill: (folder) => agent.importSkill(given(z.looseObject({ draft }), folder)),
    skillFiles: (skill) => agent.skillFiles(given(text, skill)),
    tryModel: (llm) => agent.tryModel(llmChange(llm)),
    listModels: (llm) => agent.listModels(llmChange(llm)),
    listProviders: (address) => agent.listProviders(given(text.optional(), address)),
    configure(change) {
      const { llm, ...rest } = given(fields, change);
      const search = withKeptKey(rest.search, agent.settings().search) as SettingsChange["search"];
      const admin = withKeptLink(rest.admin, "bunker") as SettingsChange["admin"];
      const wallet = withKeptLink(rest.wallet, "nwc") as SettingsChange["wallet"];
      return agent.configure({ ...rest, admin, wallet, llm: llmChange(llm), search });
    },
  };
}
