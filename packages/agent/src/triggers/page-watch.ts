// A scheduled skill with `watch` has its page read at each firing, and the model is asked only if the text has changed.
//
// The last text is kept in local storage, to show what changed. Its hash also goes to the relays, once for each change,
// so that another runtime neither misses a change nor reports one again.
import type { Registry } from "@didactyl/core";
import { nameFor, type Skill } from "@didactyl/skills";
import { type Changes, messageOf, readKey, startOf } from "@didactyl/util";
import * as z from "zod";
import { oneLine } from "../approvals/quoting.ts";
import type { Pipeline } from "../runs/pipeline.ts";
import { setPageChange } from "../runs/run.ts";
import type { End, Run } from "../runs/schema.ts";
import type { ExtrasParts } from "./extras.ts";
import { keptUnder } from "./kept-under.ts";
import { describeChange } from "./page-change.ts";
import { readPage } from "./page-reading.ts";

const FAILURES_TO_REPORT = 3;

/** `at` is when the text was found, in milliseconds. */
const versionSchema = z.object({ hash: z.string(), at: z.number(), text: z.string().optional() });
type Version = z.output<typeof versionSchema>;

const rowSchema = z.object({
  version: z.literal(1),
  url: z.string(),
  last: versionSchema.optional(),
  /** The one before it, until a run has dealt with the change. */
  before: versionSchema.optional(),
  /** Readings that failed in a row. */
  failures: z.number(),
});
type Row = z.output<typeof rowSchema>;

const recordSchema = z.looseObject({ version: z.literal(1), url: z.string(), hash: z.string(), at: z.number() });

export interface PageWatch {
  /** Takes a scheduled firing of this skill to its end, through `pipeline` if the page has changed. */
  run(run: Run, skill: Skill, url: string, given: Given): ReturnType<Pipeline>;
  /** Reads each page that this runtime has not read yet, so that a change before the first firing is not missed. */
  lookAtNew(): Promise<void>;
}

interface Given {
  registry: Registry;
  pipeline: Pipeline;
  signal: AbortSignal;
}

const skipped = (text: string): End => ({ status: "answered", text, isSilent: true });

export function createPageWatch({
  network,
  records,
  journal,
  skills,
  firings,
  notify,
  redact,
}: ExtrasParts): PageWatch {
  const { storage, clock, signer, warn } = network;
  const nameOf = ({ address }: Skill): string => `${keptUnder(address)}page`;
  const changesOf = (skill: Skill, row: Row): Changes => ({ [nameOf(skill)]: JSON.stringify(row) });
  const looked = new WeakSet<Skill>();

  async function rowOf(skill: Skill, url: string): Promise<Row> {
    const row = await readKey(storage, nameOf(skill), rowSchema);
    return row?.url === url ? row : { version: 1, url, failures: 0 };
  }

  /** The last text that any runtime found. */
  async function lastOf(skill: Skill, { url, last }: Row): Promise<Version | undefined> {
    const shared = await records.json(nameOf(skill), recordSchema).peek();
    const isNewer = shared?.url === url && shared.hash !== last?.hash && shared.at > (last?.at ?? 0);
    return isNewer ? { hash: shared.hash, at: shared.at } : last;
  }

  async function share(skill: Skill, { url, last }: Row): Promise<void> {
    const record = records.json(nameOf(skill), recordSchema);
    const now = await record.peek();
    if (!last || !signer.nip44 || (now?.url === url && now.hash === last.hash)) return;
    await record
      .edit(() => ({ version: 1, url, hash: last.hash, at: last.at }), { anyRelay: true, background: true })
      .catch((error) => warn("skill", `${skill.d}: ${messageOf(error)}`));
  }

  async function noteFailure(skill: Skill, row: Row, reason: string): Promise<End> {
    const failures = row.failures + 1;
    const changes = changesOf(skill, { ...row, failures });
    const text =
      `The skill ${skill.d} could not read ${row.url} ${failures} times in a row. I keep trying, and will not ` +
      `mention it again until it has worked.\n\nThe reason: ${oneLine(startOf(reason, 300))}`;
    // The server has a say in the reason.
    await (failures === FAILURES_TO_REPORT ? notify(text, changes, ["foreign"]) : storage.write(changes));
    return skipped("the page could not be read");
  }

  /** Gives the run's end, unless the page has changed. Then the change becomes the run's payload. */
  async function check(run: Run, skill: Skill, url: string, { registry, signal }: Given): Promise<End | undefined> {
    let text: string;
    try {
      text = await readPage(url, { registry, run: run.id, clock, redact, signal });
    } catch (error) {
      signal.throwIfAborted();
      return noteFailure(skill, await rowOf(skill, url), messageOf(error));
    }
    const row = await rowOf(skill, url);
    const last = await lastOf(skill, row);
    const hash = nameFor(text);
    // Later than the last even if the clock was set back, since the later of two runtimes' versions counts.
    const at = last?.hash === hash ? last.at : Math.max(clock.now(), (last?.at ?? 0) + 1);
    const next = { ...row, last: { hash, at, text }, failures: 0 };
    if (last && last.hash !== hash) {
      setPageChange(run, `The page ${url} has changed. ${describeChange(last.text, text)}`);
      await journal.saveStep(run, signal, { changes: changesOf(skill, { ...next, before: last }) });
      return undefined;
    }
    if (row.failures > 0 || row.last?.hash !== hash || !row.last.text) await storage.write(changesOf(skill, next));
    await share(skill, next);
    return skipped(last ? "the page is unchanged" : "the page was read for the first time");
  }

  /** A run that failed before it had any effect leaves the change to be found again. */
  async function settle(run: Run, skill: Skill, url: string, { status }: End): Promise<void> {
    const { before, ...row } = await rowOf(skill, url);
    if (!before) return;
    const settled = status === "failed" && !run.hasActed ? { ...row, last: before } : row;
    await storage.write(changesOf(skill, settled));
    await share(skill, settled);
  }

  return {
    async run(run, skill, url, given) {
      const end = run.hasPageChange || run.plan ? undefined : await check(run, skill, url, given);
      if (end) return end;
      const result = await given.pipeline(run, given.signal);
      if (result && !("calls" in result)) await settle(run, skill, url, result);
      return result;
    },
    async lookAtNew() {
      for (const skill of skills.peek().adopted) {
        const { watch: url, triggers, version } = skill;
        if (!url || looked.has(skill) || !triggers.some(({ type }) => type === "cron")) continue;
        looked.add(skill);
        if ((await rowOf(skill, url)).last || firings.inHand(skill).length > 0) continue;
        await firings.fire(skill, { id: `watch ${version}`, type: "cron", payload: "" });
      }
    },
  };
}
