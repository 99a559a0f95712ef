/**
 * The distinct values of these lists, in order.
 *
 * @example
 * union([1, 2], undefined, [2, 3]); // [1, 2, 3]
 */
export function union<Value>(...lists: (readonly Value[] | undefined)[]): Value[] {
  const values = new Set<Value>();
  for (const list of lists) if (list) for (const value of list) values.add(value);
  return [...values];
}
