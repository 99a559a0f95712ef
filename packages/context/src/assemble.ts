import { parseTemplate, type Role, type Section } from "./template.ts";

const MAX_DEPTH = 8;
const MAX_VARIABLES = 5000;
/** The limit for templates and variables' values together. The payload's first use is not counted, and is never cut. */
const MAX_CHARACTERS = 200_000;
const POINTER = "(see the user message)";

/** An author's text with `{{variables}}`. Parsing is cached by object, so pass the same object each time. */
export interface Template {
  /** What a variable would call it, so that it cannot include itself. */
  readonly name: string;
  readonly text: string;
}

const parsedBefore = new WeakMap<Template, Section[]>();

/**
 * What a variable stands for. A `template` is an author's text, and its own variables are expanded. A `value` is
 * inserted as it is, and is `foreign` if someone untrusted may have written it.
 */
export type Resolution = { template: string } | { value: string; foreign: boolean };

export interface Assembly {
  title: string;
  /** The instructions, in order. They form the system text, apart from sections that follow a `user:` line. */
  templates: Template[];
  /** The input of the run, such as a DM's text. `{{message}}` stands for it. */
  payload: string;
  /**
   * Called at most once for a name, and only for names that an author wrote. A name that stands for nothing is left
   * empty, except in code, where its braces stay as written.
   */
  resolve(name: string): Resolution | undefined | Promise<Resolution | undefined>;
}

export interface Assembled {
  system: string;
  user: string;
  /** The limits that were met. */
  warnings: string[];
}

/**
 * Builds the two texts of a prompt. The payload and foreign values land in `user`, whatever the templates say.
 *
 * @example
 * const { system, user } = await assemble({
 *   title: "Assistant",
 *   templates: [{ name: "soul", text: "Be brief. Today is {{date}}." }],
 *   payload: "What day is it?",
 *   resolve: (name) => (name === "date" ? { value: "Monday", foreign: false } : undefined),
 * });
 */
export async function assemble({ title, templates, payload, resolve }: Assembly): Promise<Assembled> {
  const resolved = new Map<string, Resolution | undefined>();
  const included = new Map<string, Section[]>();
  const moved = new Map<string, string>();
  const warnings = new Set<string>();
  let charactersLeft = MAX_CHARACTERS;
  let variables = 0;
  let payloadPlaced = false;

  /** As much of the text as `MAX_CHARACTERS` still allows. */
  function fit(text: string): string {
    const kept = text.length <= charactersLeft ? text : text.slice(0, charactersLeft).replace(/[\ud800-\udbff]$/, "");
    charactersLeft = kept === text ? charactersLeft - text.length : 0;
    if (charactersLeft === 0) warnings.add(`The prompt was cut at ${MAX_CHARACTERS} characters.`);
    return kept;
  }

  /**
   * The text that replaces a variable. `path` names the templates being expanded, to stop cycles. Sections of an
   * included template that belong to the other role are added to `other`. Undefined if the name stands for nothing.
   */
  async function variable(
    name: string,
    role: Role,
    path: string[],
    other: Record<Role, string[]>,
  ): Promise<string | undefined> {
    if (name === "message" && role === "user" && !payloadPlaced) {
      payloadPlaced = true;
      return payload;
    }
    if (charactersLeft === 0) return "";
    if (++variables > MAX_VARIABLES || path.length > MAX_DEPTH) {
      warnings.add(`Variables past ${MAX_VARIABLES} in number or ${MAX_DEPTH} in depth were left empty.`);
      return "";
    }
    if (name === "message") return fit(role === "user" ? payload : POINTER);
    if (path.includes(name)) return "";
    if (!resolved.has(name)) resolved.set(name, await resolve(name));
    const found = resolved.get(name);
    if (!found) return undefined;
    if ("template" in found) {
      const sections = included.get(name) ?? parseTemplate(found.template);
      included.set(name, sections);
      return expand(sections, role, [...path, name], other);
    }
    if (!found.foreign || role === "user") return fit(found.value);
    if (!moved.has(name)) moved.set(name, fit(found.value));
    return fit(`(see "${name}" in the user message)`);
  }

  async function expand(
    sections: Section[],
    outerRole: Role,
    path: string[],
    other: Record<Role, string[]>,
  ): Promise<string> {
    const here: string[] = [];
    for (const { role = outerRole, parts, literals } of sections) {
      let filled = "";
      for (const [index, part] of parts.entries())
        filled += index % 2 ? ((await variable(part, role, path, other)) ?? fit(literals.get(index) ?? "")) : fit(part);
      (role === outerRole ? here : other[role]).push(filled);
    }
    return here.join("\n\n");
  }

  const system: string[] = [];
  const user: string[] = [];
  for (const template of templates) {
    const sections = parsedBefore.get(template) ?? parseTemplate(template.text);
    parsedBefore.set(template, sections);
    const other: Record<Role, string[]> = { system: [], user: [] };
    const own = await expand(sections, "system", [template.name], other);
    system.push([own, ...other.system].filter(Boolean).join("\n\n"));
    user.push(...other.user);
  }
  if (!payloadPlaced) user.push(payload);
  user.push(...[...moved].map(([name, value]) => `## ${name}\n\n${value}`));
  return {
    system: `# ${title}\n\n${system.filter((text) => text.trim()).join("\n\n---\n\n")}`,
    user: user.filter(Boolean).join("\n\n"),
    warnings: [...warnings],
  };
}
