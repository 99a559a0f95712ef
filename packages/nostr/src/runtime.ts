import type { Curve, Signer } from "@didactyl/signer-interface";
import type { Clock, LocalStorage, Warn } from "@didactyl/util";
import type { Transport } from "./transport.ts";

/** What every part of this package is handed. */
export interface Runtime {
  /** Our own key, in hex. */
  pubkey: string;
  signer: Signer;
  transport: Transport;
  storage: LocalStorage;
  clock: Clock;
  curve?: Curve;
  warn: Warn;
  /** Fires when the runtime stops. */
  stopping: AbortSignal;
}
