import * as z from "zod";

/** As `isReserved` folds them. */
const RESERVED = ["memory", "tasks", "llmconfig", "agentconfig", "usersettings"];

/** Look-alikes count too, as a relay or another runtime may fold case or trim. */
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
