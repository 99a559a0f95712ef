export type Role = "system" | "user";

/** A stretch of an author's text in one role. `parts` alternates text and variable names, beginning with text. */
export interface Section {
  /** Undefined before the first marker. */
  role: Role | undefined;
  parts: string[];
  /** For the index of each part that may be no variable at all, such as braces in code: what was written there. */
  literals: Map<number, string>;
}

const VARIABLE = /\{\{([^{}\n]{0,200})\}\}/g;
/** Unlike `.Names`, `#each` or `a | b`, which belong to other template languages. */
const PLAIN_NAME = /^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_ -]*$/u;
const INDENTED = /^( {4}|\t)/;
const ROLE_LINE = /^\s*(system|user)\s*:\s*$/i;
/** It may stand in a quotation, or begin an item of a list. */
const FENCE = /^[\s>]*(?:(?:[-*+]|\d+[.)]) +)?(`{3,}(?=[^`]*$)|~{3,})(.*)$/;
const HEADING = /^( {0,3})(#{1,5})(?=\s|$)/;

/** The fence that is open after this line. */
function fenceAfter(line: string, fence: string | undefined): string | undefined {
  const [, marks, info] = FENCE.exec(line) ?? [];
  if (!fence) return marks;
  return marks?.startsWith(fence) && !info?.trim() ? undefined : fence;
}

function findVariables(text: string): Pick<Section, "parts" | "literals"> {
  const parts = [""];
  const literals = new Map<number, string>();
  let fence: string | undefined;
  for (const line of text.split(/(?<=\n)/)) {
    let [end, ticks] = [0, 0];
    for (const { 0: written, 1: inner = "", index } of line.matchAll(VARIABLE)) {
      const before = line.slice(end, index);
      ticks += before.match(/`+/g)?.length ?? 0;
      const isCode = fence || ticks % 2 === 1 || INDENTED.test(line) || before.endsWith("$");
      if (isCode || !PLAIN_NAME.test(inner.trim())) literals.set(parts.length, written);
      parts.push(parts.pop() + before, inner.trim(), "");
      end = index + written.length;
    }
    parts.push(parts.pop() + line.slice(end));
    fence = fenceAfter(line.trimEnd(), fence);
  }
  return { parts, literals };
}

/**
 * Splits a template at its `system:` and `user:` lines, moves its headings one level down, and finds its variables.
 * Only an author's text is parsed, never an inserted value, so a value cannot add a role or a variable.
 */
export function parseTemplate(text: string): Section[] {
  const sections: { role: Role | undefined; lines: string[] }[] = [{ role: undefined, lines: [] }];
  let fence: string | undefined;
  for (const line of text.replace(/^\ufeff/, "").split(/\r\n?|\n/)) {
    const role = fence ? undefined : ROLE_LINE.exec(line)?.[1]?.toLowerCase();
    if (role === "system" || role === "user") sections.push({ role, lines: [] });
    else sections.at(-1)?.lines.push(fence ? line : line.replace(HEADING, "$1#$2"));
    fence = fenceAfter(line, fence);
  }
  // A fence left open would swallow the skills that follow.
  if (fence) sections.at(-1)?.lines.push(fence);
  return sections
    .map(({ role, lines }) => ({
      role,
      text: lines
        .join("\n")
        .replace(/^\s*\n/, "")
        .trimEnd(),
    }))
    .filter((section) => section.text)
    .map(({ role, text: body }) => ({ role, ...findVariables(body) }));
}

/**
 * The names between `{{` and `}}`, once each. With `withCode: false`, only those that can be nothing but a variable.
 *
 * @example
 * variablesIn("Answer {{message}} in the style of {{ soul }}."); // ["message", "soul"]
 */
export function variablesIn(template: string, { withCode = true } = {}): string[] {
  const names = parseTemplate(template).flatMap(({ parts, literals }) =>
    parts.filter((_, index) => index % 2 && (withCode || !literals.has(index))),
  );
  return [...new Set(names)];
}
