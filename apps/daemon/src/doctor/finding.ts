import { messageOf } from "@didactyl/util";

export interface Finding {
  check: string;
  /** The relay or file that it is about. */
  subject?: string;
  status: "ok" | "warn" | "fail" | "skip";
  detail: string;
  /** Every warning and failure has one. */
  remedy?: string;
}

export type Verdict = Omit<Finding, "check" | "subject">;

export const ok = (detail: string): Verdict => ({ status: "ok", detail });
export const skip = (detail: string): Verdict => ({ status: "skip", detail });
export const warn = (detail: string, remedy: string): Verdict => ({ status: "warn", detail, remedy });
export const fail = (detail: string, remedy: string): Verdict => ({ status: "fail", detail, remedy });

/** A check that throws has failed, and `remedy` is its way out. */
export const failing =
  (remedy: string) =>
  (error: unknown): Verdict =>
    fail(messageOf(error), remedy);
