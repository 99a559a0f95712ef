// Writes what a question says, up to its closing lines. It is loaded when the first question is asked.
import type { CallDescription, DescribedValue, Label } from "@didactyl/core";
import { decodeNip19 } from "@didactyl/signer-interface";
import { isFields, plural, startOf, union } from "@didactyl/util";
import { noteEncode, npubEncode } from "nostr-tools/nip19";
import { policyOf } from "../runs/policy.ts";
import type { Run } from "../runs/schema.ts";
import { type Found, lookUp } from "./look-up.ts";
import type { AskedCall, QuestionParts } from "./question.ts";
import { block, labelled, listed, listedByName, oneLine, quotedName } from "./quoting.ts";

const MAX_NOTE_CHARACTERS = 280;
const MAX_FILES_NAMED = 5;
const HEX_KEY = /^[\da-f]{64}$/;

/** A call, as what it does and the items to show. `rest` has the arguments that its tool's wording does not cover. */
interface Outline {
  call: AskedCall;
  summary: string;
  values: DescribedValue[];
  rest: [name: string, value: unknown][];
}

function descriptionOf({ toolbox }: QuestionParts, { tool, input }: AskedCall): CallDescription | undefined {
  try {
    return toolbox.registry.find(tool)?.describe?.(input);
  } catch {
    // The general form shows every argument too.
    return undefined;
  }
}

/** The relays that an nevent, naddr or nprofile names. They would not show once it is put as a note or a person. */
function hintsIn(value: unknown): DescribedValue[] {
  if (typeof value === "object" && value !== null) return Object.values(value).flatMap(hintsIn);
  const data = typeof value === "string" ? decodeNip19(value)?.data : undefined;
  const relays = isFields(data) && Array.isArray(data.relays) ? data.relays : [];
  return relays.map((relay) => ({ label: "Relay hint", value: relay }));
}

function isWellFormed(each: DescribedValue): boolean {
  if ("event" in each) return HEX_KEY.test("id" in each.event ? each.event.id : each.event.author);
  return !("person" in each) || HEX_KEY.test(each.person);
}

function outlineOf(parts: QuestionParts, call: AskedCall): Outline {
  const description = descriptionOf(parts, call);
  const rest = new Map(Object.entries(isFields(call.input) ? call.input : { input: call.input }));
  const values: DescribedValue[] = [];
  for (const [name, shown] of Object.entries(description?.arguments ?? {})) {
    const value = rest.get(name);
    if (shown === undefined) continue;
    const items = typeof shown === "string" ? [{ label: shown, value }] : [shown, hintsIn(value)].flat();
    if (!items.every(isWellFormed)) continue;
    values.push(...items);
    rest.delete(name);
  }
  if (!values.some((each) => "person" in each))
    values.unshift(...(call.action.recipients ?? []).map((person) => ({ label: "To", person })).filter(isWellFormed));
  const summary = description ? `${oneLine(description.summary)} (${call.tool})` : `use the tool ${call.tool}`;
  return { call, summary, values, rest: [...rest] };
}

/** Anyone can take any name, so the key goes with it. A whole npub would be shown by clients as that name alone. */
function personIn({ pubkey: self, people, redact }: QuestionParts, found: Found, pubkey: string): string {
  const npub = npubEncode(pubkey);
  // Twenty characters are 100 bits, which nobody can match by trying keys.
  const key = `${npub.slice(0, 25)}…${npub.slice(-6)}`;
  if (pubkey === self) return `me (${key})`;
  if (people.tierOf(pubkey) === "admin") return `you (${key})`;
  const name = found.nameOf(pubkey);
  const about = found.isFollowed(pubkey) ? `${key}, whom you follow` : key;
  return name ? `${quotedName(redact(name))} (${about})` : about;
}

function linesOf(parts: QuestionParts, found: Found, each: DescribedValue): string[] {
  const label = oneLine(each.label);
  if ("value" in each) return listed(label, each.value, parts.redact);
  if ("person" in each) return [`${label}: ${personIn(parts, found, each.person)}`];
  const { event } = each;
  const note = each.known ?? found.noteAt(event);
  if (note) {
    const text = parts.redact(note.content);
    const isLong = text.length > MAX_NOTE_CHARACTERS;
    const heading = `${label}: a post by ${personIn(parts, found, note.pubkey)}, which ${isLong ? "begins" : "says"}:`;
    return [heading, ...block(isLong ? `${startOf(text, MAX_NOTE_CHARACTERS)}…` : text)];
  }
  const missing = "which I could not find just now";
  if ("id" in event) return [`${label}: ${noteEncode(event.id)}, ${missing}`];
  const heading = `${label}: a post of kind ${event.kind} by ${personIn(parts, found, event.author)}, ${missing}`;
  return [heading, ...listed("Its name", event.d, parts.redact)];
}

function bodyOf(parts: QuestionParts, found: Found, { call, values, rest }: Outline): string[] {
  const { sats, hasUnknownFees, detail } = call.action;
  return [
    ...values.flatMap((each) => linesOf(parts, found, each)),
    // The dash keeps a name that the model made up from passing for a label of ours.
    ...rest.flatMap(([name, value]) => listedByName("- ", name, value, parts.redact)),
    ...(sats === undefined
      ? []
      : [hasUnknownFees ? `It costs ${sats} sats and fees.` : `It costs up to ${sats} sats.`]),
    ...(detail ? ["Details:", ...block(parts.redact(detail))] : []),
  ];
}

/** Each reason once, and none that only begins another. */
function reasonsOf(calls: AskedCall[]): string {
  const all = union(calls.map(({ reason }) => reason));
  const distinct = all.filter((reason) => !all.some((other) => other !== reason && other.startsWith(reason)));
  return distinct.map(oneLine).join(", and because ");
}

function markedFileLines(paths: string[]): string[] {
  if (paths.length === 0) return [];
  const more = paths.length - MAX_FILES_NAMED;
  return [
    "This run could read files that are marked as holding text by others:",
    ...paths.slice(0, MAX_FILES_NAMED).flatMap((path) => labelled("File", path)),
    ...(more > 0 ? [`And ${more} more, which /trust lists.`] : []),
    "If you trust a file, /trust PATH clears its mark, so that later requests do not ask because of it.",
  ];
}

/** The question comes in private, but what is said of the call's result will not. */
function roomLines({ asker }: Run): string[] {
  if (!asker?.room) return [];
  if (!asker.room.members) return labelled("My answer goes to the group", asker.via);
  return [`My answer goes to a room with you and ${plural(asker.room.members.length - 1, "other")}.`];
}

/** The paragraphs of a question, and the labels of whatever they hold that the run itself has not read. */
export async function wordQuestion(
  parts: QuestionParts,
  run: Run,
  calls: AskedCall[],
): Promise<{ paragraphs: string[]; labels: Label[] }> {
  const outlines = calls.map((call) => outlineOf(parts, call));
  const asker = policyOf(run).isAttended ? undefined : run.asker?.from;
  const origin: DescribedValue[] = run.firing
    ? [{ label: "Asked for by the skill", value: run.firing.d }]
    : [asker ? { label: "Asked for by", person: asker } : []].flat().filter(isWellFormed);
  const values = [...origin, ...outlines.flatMap((outline) => outline.values)];
  const found = await lookUp(parts.relays(), values);
  const files = union(parts.toolbox.packs.flatMap((pack) => pack.markedFilesRead?.(run.id) ?? []));

  const only = outlines.length === 1 ? outlines[0] : undefined;
  const sections = [
    [`May I ${only?.summary ?? `do these ${calls.length} things`}? I ask because ${reasonsOf(calls)}.`],
    run.job ? [`Asked for by job ${run.job.number}: ${run.job.title}`] : [],
    [...origin.flatMap((each) => linesOf(parts, found, each)), ...roomLines(run)],
    ...outlines.map((outline, index) => [
      ...(only ? [] : [`${index + 1}. ${outline.summary.replace(/^./, (first) => first.toUpperCase())}`]),
      ...bodyOf(parts, found, outline),
    ]),
    markedFileLines(files),
  ];
  // A detail can be anything that a tool has read, such as someone else's skill or a memory.
  const hasDetail = files.length > 0 || calls.some(({ action }) => action.detail);
  const hasLookUp = values.some((each) => !("value" in each));
  return {
    paragraphs: sections.filter((lines) => lines.length > 0).map((lines) => lines.join("\n")),
    labels: hasDetail ? ["foreign", "private"] : hasLookUp ? ["foreign"] : [],
  };
}
