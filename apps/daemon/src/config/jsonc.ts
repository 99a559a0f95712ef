import { DidactylError } from "@didactyl/util";
import { applyEdits, modify, type Node, type ParseError, parseTree, printParseErrorCode } from "jsonc-parser";

const FIXES: Record<string, string> = {
  InvalidSymbol:
    'This is not JSON. Put keys and text in straight double quotes ("), write numbers in digits, start comments with //, and remove any ``` lines.',
  InvalidNumberFormat: "Write the number with digits and a point only.",
  PropertyNameExpected: "A key in double quotes should come here.",
  ValueExpected: "A value should come here.",
  ColonExpected: "A colon is missing after the key.",
  CommaExpected: "A comma is missing before this.",
  CloseBraceExpected: "A closing } is missing.",
  CloseBracketExpected: "A closing ] is missing.",
  EndOfFileExpected: "The settings end before this. All of them belong inside one pair of { }.",
  UnexpectedEndOfComment: "A comment is not closed with */.",
  UnexpectedEndOfString: "A closing quote is missing.",
  InvalidEscapeCharacter: "Write a backslash twice (\\\\), or use / in paths.",
  InvalidUnicode: "Write a backslash twice (\\\\), or use / in paths.",
  InvalidCharacter: "Text cannot hold a tab or a line break. Write \\t or \\n.",
};
const MAX_DEPTH = 16;

/** A key as it may be shown. Anything long or odd might be a secret pasted in the wrong place. */
export function showKey(key: PropertyKey): string {
  return /^[\w .$-]{1,28}$/.test(String(key)) ? String(key) : "…";
}

/** Reads JSON with comments. Errors give the place and the fix, and never quote the file. */
export function parseJsonc(text: string, file: string): unknown {
  function fail(offset: number, fix: string): never {
    const lines = text.slice(0, offset).split(/\r\n?|\n/);
    const column = (lines.at(-1)?.length ?? 0) + 1;
    throw new DidactylError("bad_config", `${file}, line ${lines.length}, column ${column}: ${fix}`);
  }
  const tooDeep = `The settings are nested more than ${MAX_DEPTH} deep.`;

  function dataOf(node: Node, depth: number): unknown {
    if (depth > MAX_DEPTH) fail(node.offset, tooDeep);
    if (node.type === "array") return node.children?.map((child) => dataOf(child, depth + 1));
    if (node.type !== "object") return node.value;
    const entries = new Map<string, unknown>();
    for (const { offset, children: [name, value] = [] } of node.children ?? []) {
      const key = String(name?.value).trim();
      if (entries.has(key)) fail(offset, `"${showKey(key)}" is set twice. Merge the two into one.`);
      entries.set(key, value && dataOf(value, depth + 1));
    }
    return Object.fromEntries(entries);
  }

  const errors: ParseError[] = [];
  let tree: Node | undefined;
  try {
    // Text copied from a web page is often indented with no-break spaces.
    tree = parseTree(text.replaceAll("\u00a0", " "), errors, { allowTrailingComma: true, allowEmptyContent: true });
  } catch {
    fail(0, tooDeep);
  }
  const [first] = errors;
  if (first) fail(first.offset, FIXES[printParseErrorCode(first.error)] ?? "This is not valid JSON.");
  return tree ? dataOf(tree, 0) : {};
}

/** A path of keys and its new value. `undefined` removes the key. */
export type Edit = [path: string[], value: unknown];

/** Changes values and keeps the rest of the text, comments included. */
export function editJsonc(text: string, edits: Edit[]): string {
  const formattingOptions = { insertSpaces: true, tabSize: 2 };
  return edits.reduce(
    (current, [path, value]) => applyEdits(current, modify(current, path, value, { formattingOptions })),
    text.replaceAll("\u00a0", " "),
  );
}
