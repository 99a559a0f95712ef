import { bareIdentifier, decodeNip19 } from "@didactyl/signer-interface";
import { DidactylError } from "@didactyl/util";
import * as z from "zod";

const sats = z.number().int().positive().max(2_100_000_000_000_000).describe("in sats");
const recipient = z.string().describe('npub, hex or "admin"');
const mint = z.string().optional().describe("one of the configured mints");
const remark = z.string().max(500).optional();

export const INPUT = {
  balance: z.object({}),
  mintQuote: z.object({ amount: sats, mint }),
  mintCheck: z.object({ quote: z.string().optional().describe("leave out to check every open invoice") }),
  melt: z.object({ invoice: z.string().max(8000).describe("BOLT 11, with an amount"), mint }),
  sendToken: z.object({ recipient, amount: sats, memo: remark, mint }),
  receiveToken: z.object({ token: z.string().max(100_000).describe("cashuA… or cashuB…") }),
  nutzap: z.object({
    action: z.enum(["send", "redeem", "enable"]).default("send"),
    recipient: recipient.optional(),
    amount: sats.optional(),
    comment: remark.describe("public"),
    event_id: z.string().optional().describe("the note that it is for"),
  }),
  zap: z.object({
    recipient: recipient.optional(),
    event_id: z.string().optional().describe("the note to zap; its author or its splits are paid"),
    amount: sats,
    comment: remark.describe("public"),
    as: z
      .preprocess(
        (value) => (typeof value === "string" ? value.trim().toLowerCase() || undefined : value),
        z.enum(["agent", "admin"], 'must be "admin", or be left out').optional(),
      )
      .optional()
      .describe("admin: in the admin's name"),
  }),
  lightningPay: z.object({
    to: z.string().max(8000).describe("an invoice, or a Lightning address"),
    amount: sats.optional().describe("in sats, for an address"),
  }),
  lightningReceive: z.object({ amount: sats }),
  history: z.object({ limit: z.number().int().min(1).max(200).default(20) }),
};

export type Input<Name extends keyof typeof INPUT> = z.output<(typeof INPUT)[Name]>;

export function eventIdOf(text: string): string {
  const decoded = decodeNip19(text);
  const id =
    decoded?.type === "note" ? decoded.data : decoded?.type === "nevent" ? decoded.data.id : bareIdentifier(text);
  if (/^[0-9a-f]{64}$/.test(id)) return id;
  throw new DidactylError("bad_id", "That is not an event id. Copy it whole: 64 hex digits, note1… or nevent1….");
}
