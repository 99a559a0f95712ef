// A reference is how settings and skills name a model: as a model, an alias, or provider/model.
import { PROVIDERS } from "@didactyl/core/models";
import { DidactylError } from "@didactyl/util";
import type { Settings } from "../settings/schema.ts";

type Llm = NonNullable<Settings["llm"]>;

const fold = (name: string): string => name.trim().toLowerCase();
const namesIn = (record: object = {}): string[] => Object.keys(record).map(fold);

/**
 * Throws if `reference` cannot be a model's name, such as a provider's name alone. No server is asked.
 *
 * @example
 * checkModelReference("backup/qwen3", agent.settings().llm);
 */
export function checkModelReference(reference: string, { provider = "", providers, aliases }: Llm = {}): void {
  const name = fold(reference);
  if (namesIn(aliases).includes(name)) return;
  const isProvider = [fold(provider), ...namesIn(providers), ...namesIn(PROVIDERS)].includes(name);
  if (!isProvider && !/^\/$|^\/[^/.]+$|\/$|:\/\//.test(name)) return;
  const form = isProvider ? `${reference}/MODEL` : "MODEL or PROVIDER/MODEL";
  throw new DidactylError("bad_model", `“${reference}” names no model. Write it as ${form}.`);
}

/** Throws if a change adds a fallback that cannot work, or removes a provider whose model is still named. */
export function checkModelChange(before: Llm = {}, after: Llm = {}): void {
  const { model = "", fallback = [], aliases = {} } = after;
  for (const added of fallback.filter((each) => !before.fallback?.includes(each))) checkModelReference(added, after);
  const left = [fold(after.provider ?? ""), ...namesIn(after.providers)];
  for (const name of namesIn(before.providers).filter((each) => !left.includes(each))) {
    const user = [model, ...fallback, ...Object.values(aliases)].find((each) => fold(each).startsWith(`${name}/`));
    if (user) throw new DidactylError("bad_model", `The settings still name ${user}. Change that first.`);
  }
}
