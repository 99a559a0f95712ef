import type { Action, CallContext } from "@didactyl/core";
import { DidactylError } from "@didactyl/util";
import { isForeign } from "./marks.ts";

export interface OverwriteGuard {
  /** Destroying what the admin stored is a `control`, which asks once the run has read foreign text. */
  judge(input: object, destroys: boolean): Action;
  /** Call inside the edit: what is stored may have changed since the gate saw it. */
  recheck(input: object, call: CallContext, destroys: boolean): void;
}

export function overwriteGuard(detail: string): OverwriteGuard {
  const judgedHarmless = new WeakSet<object>();
  return {
    judge(input, destroys) {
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
