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
  history: z.object({ limit: z.number().int().min(1).max(200).default(20) }),
};

export type Input<Name extends keyof typeof INPUT> = z.output<(typeof INPUT)[Name]>;
