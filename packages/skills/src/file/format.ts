import { Document, visit } from "yaml";
import { SETTING_TAGS, type SkillDraft } from "../draft.ts";

/**
 * A skill as Markdown with YAML front matter, which `parseSkillFile` reads back.
 *
 * @example
 * await writeFile("digest.md", formatSkillFile({ d: "digest", content: "Sum up the news.", trigger: "dm" }));
 */
export function formatSkillFile(skill: SkillDraft & { offered?: boolean; extra?: Record<string, unknown> }): string {
  const { d, description, trigger, filter, offered = Boolean(description) } = skill;
  const pairs = (skill.triggers ?? (trigger ? [{ trigger, filter }] : [])).map((pair) => ({
    trigger: pair.trigger,
    filter: pair.filter || undefined,
  }));
  const own = {
    name: d,
    description: description || undefined,
    ...(pairs.length > 1 ? { triggers: pairs } : (pairs[0] ?? (offered ? {} : { trigger: "none" }))),
    ...Object.fromEntries(SETTING_TAGS.map((name) => [name, skill[name]])),
    topics: skill.topics?.length ? skill.topics : undefined,
    private: skill.private === false ? false : undefined,
  };
  // Beside a trigger of ours, another runtime's fields of our names would be read as ours, so they give way.
  const taken =
    pairs.length > 0 || !offered
      ? [...Object.keys(own), "trigger", "triggers", "filter"]
      : Object.entries(own).flatMap(([key, value]) => (value === undefined ? [] : key));
  const fields = {
    ...own,
    ...Object.fromEntries(Object.entries(skill.extra ?? {}).filter(([key]) => !taken.includes(key))),
  };
  // Each value stays on one line, so none can be taken for a field or for the closing `---`.
  const document = new Document(fields);
  visit(document, {
    Scalar(_, node) {
      if (String(node.value).includes("\n")) node.type = "QUOTE_DOUBLE";
    },
  });
  const yaml = document.toString({ lineWidth: 0, doubleQuotedAsJSON: true });
  return `---\n${yaml}---\n\n${skill.content?.trimEnd() ?? ""}\n`;
}
