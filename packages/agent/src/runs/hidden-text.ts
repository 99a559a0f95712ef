// Whether a run's calls use what the clean view hides. If "post that" were tried again there, the model would post the
// last thing that the clean view shows. A paraphrase is not noticed.
import type { Message, Step } from "@didactyl/core";
import { decodeNip19 } from "@didactyl/signer-interface";
import { parseJson, textsIn } from "@didactyl/util";

const SHORTEST_REPEAT = 20;
const NIP19 = /\bn(?:pub|profile|ote|event|addr)1[a-z\d]+/g;
/** A word with both letters and digits, such as the id of a task. */
const SHORT_ID = /\b(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{6,}\b/g;

/** In lower case and without punctuation, and with each key and id also in hex, so that a change of form hides nothing. */
function comparable(text: string): string {
  const lower = text.toLowerCase();
  const decoded = (lower.match(NIP19) ?? []).flatMap((name) => textsIn(decodeNip19(name)?.data));
  return [lower, ...decoded].map((each) => each.replace(/[^\p{L}\p{M}\p{N}\p{So}]+/gu, " ").trim()).join("\n");
}

const valuesIn = (json: string): string[] => textsIn(parseJson(json) ?? json);
const argumentsOf = (message: Message): string[] =>
  message.role === "assistant" ? (message.calls ?? []).flatMap((call) => valuesIn(call.arguments)) : [];
const textsOf = (message: Message): string[] =>
  message.role === "tool" ? valuesIn(message.content) : [message.content, ...argumentsOf(message)];

/** Calls `visit` with each short id in the texts, and each stretch of `SHORTEST_REPEAT` characters. */
function forEachPiece(texts: string[], visit: (piece: string) => void): void {
  for (const line of texts.flatMap((text) => comparable(text).split("\n"))) {
    line.match(SHORT_ID)?.forEach((id) => void visit(id));
    for (let at = 0; at + SHORTEST_REPEAT <= line.length; at++) visit(line.slice(at, at + SHORTEST_REPEAT));
  }
}

/** `steps` are the run's own. What one of its results showed before a call was written counts as visible. */
export function repeatsHiddenText(steps: readonly Step[], visible: Message[], hidden: Message[]): boolean {
  const written = new Set<string>();
  for (const step of steps.toReversed()) {
    if (step.role === "tool") forEachPiece(textsOf(step), (piece) => written.delete(piece));
    else forEachPiece(argumentsOf(step), (piece) => written.add(piece));
  }
  const repeated = new Set<string>();
  if (written.size > 0) forEachPiece(hidden.flatMap(textsOf), (piece) => written.has(piece) && repeated.add(piece));
  if (repeated.size > 0) forEachPiece(visible.flatMap(textsOf), (piece) => repeated.delete(piece));
  return repeated.size > 0;
}
