import type { Action, CallContext } from "@didactyl/core";
import { DidactylError } from "@didactyl/util";
import { isForeign } from "./stored-items.ts";

/** Keeps a run that has read foreign text from overwriting, without approval, what a trusted run stored. */
export interface OverwriteGuard {
  /** The action for the gate: `control` if the call `destroys` such text, and otherwise `store`. */
  judge(input: object, destroys: boolean, detail: string): Action;
  /** Call it inside the edit. It throws if the call was judged harmless, but what is stored has changed since. */
  recheck(input: object, call: CallContext, destroys: boolean): void;
}

export function createOverwriteGuard(): OverwriteGuard {
  const judgedHarmless = new WeakSet<object>();
  return {
    judge(input, destroys, detail) {
      if (destroys) {
        judgedHarmless.delete(input);
        return { effect: "control", detail };
      }
      judgedHarmless.add(input);
      return { effect: "store" };
    },
    recheck(input, call, destroys) {
      if (destroys && isForeign(call) && judgedHarmless.has(input)) {
        throw new DidactylError("changed", "It was written to meanwhile, so nothing was changed. Try again.");
      }
    },
  };
}
