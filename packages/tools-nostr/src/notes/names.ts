import * as z from "zod";

/** The names of the agent's own records, in lower case and without separators, as `isReserved` compares them. */
const RESERVED = ["memory", "tasks", "llmconfig", "agentconfig", "usersettings"];

/**
 * Whether a note may not have this name. Look-alikes count too, as a relay or another runtime may fold case or trim.
 */
export function isReserved(d: string): boolean {
  const folded = d
    .normalize("NFKD")
    .toLowerCase()
    .replace(/[\s\p{C}\p{M}_-]/gu, "");
  return RESERVED.includes(folded) || folded.startsWith("didactyl/");
}

export const nameSchema = z
  .string()
  .trim()
  .max(100)
  .refine((d) => !/[\p{Cc}\p{Cs}]/u.test(d), "use printable characters")
  .refine(
    (d) => !isReserved(d),
    "that record is reserved. Memory, tasks and the model have tools of their own; for anything else, choose another name",
  );
