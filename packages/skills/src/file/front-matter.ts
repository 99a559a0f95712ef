import { DidactylError, messageOf } from "@didactyl/util";
import { parse, parseDocument, YAMLParseError } from "yaml";
import * as z from "zod";

const OPENING = /^\s*---[ \t]*(?:\n|$)/;
const CLOSING = /^(?:---|\.\.\.)[ \t]*$/m;
/** A top-level field, or a filter in a list, whose value is not quoted, bracketed or a block. */
const PLAIN_FIELD = /^([\w-]+|[ -]+filter):[ \t]+([^\s"'[{|>].*)$/gm;
/** A top-level value that only begins like a list, as `argument-hint: [file] [line]` does. */
const BRACKETED_WORDS = /^([\w-]+):[ \t]+(\[[^\]["'\n]*\][ \t]*[^\s#].*)$/gm;
/** A top-level value that only begins with a quotation, as `description: "Ship" means deploy` does. */
const QUOTED_WORDS = /^([\w-]+):[ \t]+((?:"(?:[^"\\\n]|\\.)*"|'(?:[^'\n]|'')*'(?!'))[ \t]*[^\s#].*)$/gm;
/** The field `trigger` or `triggers`, with the lines that belong to it. */
const TRIGGER_BLOCK = /^(triggers?):(.*(?:\n[ \t-].*)*)/gim;
/** What YAML would take for an alias, a nested field or a comment: a schedule, a colon, a hashtag. */
const MEANT_AS_TEXT = /^[*@`]|:(\s|$)|(^|\s)#\S/;

export const badFile = (message: string): DidactylError => new DidactylError("bad_skill_file", message);

const quoted = (_line: string, key: string, value: string): string => `${key}: ${JSON.stringify(value.trim())}`;

function quoteText(line: string, key: string, written: string): string {
  const value = written.replace(/(^|\s)#\s.*$/, "").trim();
  return MEANT_AS_TEXT.test(value) ? quoted(line, key, value) : line;
}

function fieldsIn(yaml: string, schema: "core" | "failsafe"): Record<string, unknown> {
  let parsed: unknown;
  try {
    parsed = parse(yaml, { schema, logLevel: "error" });
  } catch (error) {
    const [reason] = messageOf(error).split(/:?\n/);
    const fix = error instanceof YAMLParseError ? " Indent with spaces, and quote a value that holds punctuation." : "";
    throw badFile(`The front matter is not valid YAML: ${reason}.${fix}`);
  }
  const fields = z.record(z.string(), z.unknown()).safeParse(parsed || {}).data;
  if (!fields) throw badFile('The front matter must hold lines such as "name: my-skill".');
  return fields;
}

/** Other runtimes list phrases as triggers, often in what is no YAML. Those are kept as text. Ours have a `filter`. */
function withTriggersAsText(yaml: string): string {
  return yaml.replace(TRIGGER_BLOCK, (block, key, value) => {
    if (/\bfilter:/.test(block) || parseDocument(block).errors.length === 0) return block;
    // As many lines as before, for the line numbers in errors.
    return quoted(block, key, value) + block.replace(/[^\n]/g, "");
  });
}

export interface FrontMatter {
  /** With YAML's numbers, booleans and nulls. */
  typed: Record<string, unknown>;
  /** With every scalar as it was written, so that 007 stays 007. */
  written: Record<string, unknown>;
  body: string;
}

export function splitFrontMatter(text: string): FrontMatter {
  const [opening] = OPENING.exec(text) ?? [];
  if (opening === undefined) return { typed: {}, written: {}, body: text };
  const rest = text.slice(opening.length);
  const closing = CLOSING.exec(rest);
  if (!closing) throw badFile("The front matter begins with --- but never ends. Add a line of --- after it.");
  // Text copied from a web page has no-break spaces, which YAML takes for letters.
  const fields = rest.slice(0, closing.index).replaceAll("\u00a0", " ");
  const mended = fields.replace(PLAIN_FIELD, quoteText).replace(BRACKETED_WORDS, quoted).replace(QUOTED_WORDS, quoted);
  // The opening's lines are kept, so that YAML's line numbers are the file's.
  const yaml = opening.replace(/[^\n]/g, "") + withTriggersAsText(mended);
  const body = rest.slice(closing.index + closing[0].length);
  return { typed: fieldsIn(yaml, "core"), written: fieldsIn(yaml, "failsafe"), body };
}
