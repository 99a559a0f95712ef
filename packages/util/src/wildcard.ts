/**
 * Whether the whole of `name` fits a pattern in which `*` stands for any text. No pattern makes it slow.
 *
 * @example
 * matchesWildcard("read_page", "read_*"); // true
 */
export function matchesWildcard(name: string, pattern: string): boolean {
  const [first = "", ...middle] = pattern.split("*");
  const last = middle.pop();
  if (last === undefined) return name === first;
  if (!name.startsWith(first)) return false;
  let at = first.length;
  for (const part of middle) {
    const found = name.indexOf(part, at);
    if (found < 0) return false;
    at = found + part.length;
  }
  return name.slice(at).endsWith(last);
}
