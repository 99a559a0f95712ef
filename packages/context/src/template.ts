export type Role = "system" | "user";

/** A stretch of an author's text in one role. `parts` alternates text and variable names, beginning with text. */
export interface Section {
  /** Undefined before the first marker. */
  role: Role | undefined;
  parts: string[];
}

const VARIABLE = /\{\{([^{}\n]{0,200})\}\}/;
const ROLE_LINE = /^\s*(system|user)\s*:\s*$/i;
const FENCE = /^\s*(`{3,}(?=[^`]*$)|~{3,})(.*)$/;
const HEADING = /^( {0,3})(#{1,5})(?=\s|$)/;

/**
 * Splits a template at its `system:` and `user:` lines, moves its headings one level down, and finds its variables.
 * Only an author's text is parsed, never an inserted value, so a value cannot add a role or a variable.
 */
export function parseTemplate(text: string): Section[] {
  const sections: { role: Role | undefined; lines: string[] }[] = [{ role: undefined, lines: [] }];
  let fence: string | undefined;
  for (const line of text.replace(/^\ufeff/, "").split(/\r\n?|\n/)) {
    const [, marks, info] = FENCE.exec(line) ?? [];
    const role = fence ? undefined : ROLE_LINE.exec(line)?.[1]?.toLowerCase();
    if (role === "system" || role === "user") sections.push({ role, lines: [] });
    else sections.at(-1)?.lines.push(fence ? line : line.replace(HEADING, "$1#$2"));
    if (!fence) fence = marks;
    else if (marks?.startsWith(fence) && !info?.trim()) fence = undefined;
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
    .map(({ role, text: body }) => ({
      role,
      parts: body.split(VARIABLE).map((part, index) => (index % 2 ? part.trim() : part)),
    }));
}

/**
 * The names between `{{` and `}}`, once each.
 *
 * @example
 * variablesIn("Answer {{message}} in the style of {{ soul }}."); // ["message", "soul"]
 */
export function variablesIn(template: string): string[] {
  return [...new Set(parseTemplate(template).flatMap(({ parts }) => parts.filter((_, index) => index % 2)))];
}
