// What a wallet lends the agent, so that code can buy model credit and take pasted tokens. No model is given any of it.

/** Ecash that came into the wallet. `spent` means that someone else had redeemed it. */
export type Receipt = { state: "done" | "pending"; sats: number } | { state: "spent" };

/**
 * Calls that take an `id` are journalled: the same id gives the same outcome again, also after a crash. An error may
 * have a server's own words as `said`, which are foreign text.
 */
export interface Purse {
  /** The sats of ecash that can be spent, after collecting paid invoices and nutzaps. */
  balance(): Promise<number>;
  /**
   * Takes between `least` and `most` sats out as a Cashu token, from one of `mints` if it can. `cost` has the fees too,
   * and is never over `most`. Rejects with the code `no_funds` if the wallet is short, `over_limit` if `most` leaves no
   * room for the fees, and `unfinished` while the outcome is not known. After any other error, nothing was taken out,
   * but `refill_unused` says that the owner's own wallet has paid `most` for ecash.
   */
  withdraw(
    id: string,
    order: { least: number; most: number; mints: string[] },
  ): Promise<{ token: string; sats: number; cost: number }>;
  /** Drops the wallet's copy of a withdrawn token, once someone has redeemed it. */
  forget(id: string): Promise<void>;
  /** Rejects with the code `bad_ecash` if the token is of no use, and `untrusted_mint` if its mint is not listed. */
  receive(id: string, token: string): Promise<Receipt>;
  /** A Lightning invoice that tops up the ecash. One that is still open is given again. */
  invoice(sats: number): Promise<string>;
  /** Publishes how to send the wallet nutzaps, unless that has been done. */
  enableNutzaps(): Promise<void>;
  /** Hears of sats that arrive by invoice or by nutzap. */
  onFunds(listener: (sats: number) => void): void;
}
