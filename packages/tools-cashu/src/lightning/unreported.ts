// A payment can finish after its call has ended. Asked for again, it would get a new invoice and be paid twice. So a row
// `asked/<subject>` names the payment from before it begins until its caller has been told how it ended.
import { type Changes, DidactylError, HOUR, type LocalStorage, readKey, seconds } from "@didactyl/util";
import * as z from "zod";
import { PENDING } from "../constants.ts";
import type { WalletContext } from "../state/context.ts";
import { resultSchema } from "../state/operation.ts";
import type { Share } from "./shares.ts";

/** Counted from when it began, as a Lightning payment can hang for hours. */
const RETRY_WINDOW = 24 * HOUR;
const rowSchema = z.object({ id: z.string(), at: z.number() });
type Row = z.output<typeof rowSchema>;

/** Without a row, the change removes it. */
export const unreportedRow = ({ subject }: Share, row?: Row): Changes => ({
  [`asked/${subject}`]: row && JSON.stringify(row),
});

/** Throws if such a payment is still under way. Otherwise gives its row, if it has one. */
export async function refuseUnderWay(storage: LocalStorage, { subject }: Share): Promise<Row | undefined> {
  const row = await readKey(storage, `asked/${subject}`, rowSchema);
  if (row && ((await storage.get(PENDING.operation + row.id)) ?? (await storage.get(PENDING.nwc + row.id))))
    throw new DidactylError("unfinished", "The same payment is already under way, and will finish by itself.");
  return row;
}

/** Throws if such a payment is still under way. */
export async function wasPaidUnreported({ host, storage }: WalletContext, shares: Share[]): Promise<boolean> {
  let wasPaid = false;
  for (const share of shares) {
    const row = await refuseUnderWay(storage, share);
    if (!row) continue;
    const result = await readKey(storage, `result/${row.id}`, resultSchema);
    wasPaid ||= result !== undefined && result.state !== "failed" && seconds(host.clock) < row.at + RETRY_WINDOW;
  }
  return wasPaid;
}
