import { defineTool, type Tool } from "@didactyl/core";
import { bytesToHex, randomBytes } from "@noble/hashes/utils.js";
import * as z from "zod";
import { editList } from "../adoption.ts";
import { addressOf, PRIVATE_SKILL } from "../skill.ts";
import { timeIn } from "../time.ts";
import { type SkillToolOptions, warningsIfIdle } from "./options.ts";
import { readTime } from "./read-time.ts";
import type { When } from "./when.ts";

export function reminderTool({ host, skills }: SkillToolOptions): Tool {
  const when = (text: string): Promise<When> => readTime(text, host.clock.now(), host.settings().timezone);
  return defineTool({
    name: "reminder_set",
    description: "DM your admin a text, once, later. Tell them the time with its zone.",
    group: "skills",
    core: true,
    reads: [],
    resumable: true,
    input: z.object({
      when: z.string().max(200).describe('"in 20 minutes", "tomorrow 9am" or ISO'),
      text: z.string().trim().min(1).max(4000),
    }),
    async effect(input) {
      await when(input.when);
      return { effect: "control" };
    },
    describe: () => ({ summary: "set this reminder for you", arguments: { when: "When", text: "Text" } }),
    async run(input, { once }) {
      // A call that an earlier release began has no notes.
      const {
        d,
        ms,
        notes = [],
      } = await once("reminder", async () => ({
        d: `reminder-${bytesToHex(randomBytes(6))}`,
        ...(await when(input.when)),
      }));
      const at = new Date(ms).toISOString();
      const tags = [["description", input.text.slice(0, 80)], ["trigger", "at"], ["filter", at], ["verbatim"]];
      await skills.writer.write(PRIVATE_SKILL, d, () => ({ content: input.text, tags }), true);
      await editList(host.store, { add: addressOf({ kind: PRIVATE_SKILL, author: host.pubkey, d }) });
      await skills.snapshot();
      const warnings = warningsIfIdle(host);
      const wait = (await import("./when.ts")).waitInWords(ms - host.clock.now());
      return {
        d,
        at,
        fires: timeIn(ms, host.settings().timezone),
        in: wait,
        ...(notes.length > 0 && { note: notes.join(" ") }),
        ...(warnings.length > 0 && { warnings }),
      };
    },
  });
}
