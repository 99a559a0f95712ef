// The agent's state as it travels. A list that changed is sent with a number in place of each item that the client has
// already: its index in the list before. So a new exchange does not cost the whole history.
import type { Fields } from "@didactyl/util";

/** Each part of a state as JSON, a list item by item. */
export type SentState = Map<string, string | string[]>;

export function serialised(state: Fields): SentState {
  const json = (value: unknown): string => JSON.stringify(value ?? null);
  return new Map(
    Object.entries(state).map(([name, part]) => [name, Array.isArray(part) ? part.map(json) : json(part)]),
  );
}

/** The parts of `next` that differ from `before`. Every item of a list must be an object. */
export function changesFrom(before: SentState | undefined, next: SentState): Fields {
  const changes: Fields = {};
  for (const [name, part] of next) {
    const old = before?.get(name);
    if (old !== undefined && String(old) === String(part)) continue;
    const indexes = new Map(Array.isArray(old) ? old.map((item, index) => [item, index]) : []);
    changes[name] = Array.isArray(part) ? part.map((item) => indexes.get(item) ?? JSON.parse(item)) : JSON.parse(part);
  }
  return changes;
}

export function withChanges(state: Fields, changes: Fields): Fields {
  const applied = Object.entries(changes).map(([name, part]) => {
    const old = state[name];
    const itemAt = (item: unknown): unknown => (typeof item === "number" && Array.isArray(old) ? old[item] : item);
    return [name, Array.isArray(part) ? part.map(itemAt) : part];
  });
  return { ...state, ...Object.fromEntries(applied) };
}
