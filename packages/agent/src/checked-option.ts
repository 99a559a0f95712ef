import { DidactylError, messageOf } from "@didactyl/util";
import * as z from "zod";

/** Turns whatever `check` throws into a `bad_option` error, whose message begins with `name`. */
export function checkedOption<Value>(name: string, check: () => Value): Value {
  try {
    return check();
  } catch (error) {
    const reason = error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error);
    throw new DidactylError("bad_option", `${name}: ${reason}`);
  }
}
