/** The distinct values of these lists, in order. */
export function union<Value>(...lists: (readonly Value[] | undefined)[]): Value[] {
  const values = new Set<Value>();
  for (const list of lists) if (list) for (const value of list) values.add(value);
  return [...values];
}
