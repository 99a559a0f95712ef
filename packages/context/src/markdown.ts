const MAX_DEPTH = 8;

function isScalar(value: unknown): boolean {
  return typeof value !== "object" || value === null;
}

function lines(value: unknown, depth: number): string[] {
  if (isScalar(value)) return String(value ?? "").split("\n");
  if (depth >= MAX_DEPTH) return [JSON.stringify(value)];
  const indented = (inner: string[]): string[] => inner.map((line) => `  ${line}`);
  return Object.entries(value as object).flatMap(([key, inner]) => {
    const body = lines(inner, depth + 1);
    const label = Array.isArray(value) ? "-" : `- ${key}:`;
    const inline = isScalar(inner) && body.length > 0;
    return inline ? [`${label} ${body[0]}`, ...indented(body.slice(1))] : [label, ...indented(body)];
  });
}

/**
 * A JSON value as a nested list. An object with one field is that field's value.
 *
 * @example
 * toMarkdown({ name: "Ada", age: 36 }); // "- name: Ada\n- age: 36"
 */
export function toMarkdown(value: unknown): string {
  const fields = isScalar(value) || Array.isArray(value) ? [] : Object.values(value as object);
  return lines(fields.length === 1 ? fields[0] : value, 0).join("\n");
}
