/** Among `refused`: the server takes only ids of nine letters and digits, as Mistral does. */
export const LONG_IDS = "long call ids";

/** Whether an id from one provider is safe to show to another. */
export function isPortableId(id: string): boolean {
  return /^[\w-]{1,40}$/.test(id);
}

/** Returns a function that hands back the id it is given if that is free, and otherwise a new one. */
export function uniqueIds(used: string[] = []): (wanted: string) => string {
  const taken = new Set(used);
  let count = 0;
  return (wanted) => {
    let id = wanted;
    // Nine letters and digits suit the strictest servers.
    while (!id || taken.has(id)) id = `call${String(++count).padStart(5, "0")}`;
    taken.add(id);
    return id;
  };
}
