import fc from "fast-check";
import { expect, test } from "vitest";
import { select, total } from "./proofs.ts";

test("a selection covers the amount and its own fee, whatever the order, and is found if any would", () => {
  const powers = fc.array(fc.nat(6), { maxLength: 30 });
  const property = fc.property(powers, fc.integer({ min: 1, max: 300 }), fc.nat(2500), (bits, amount, ppk) => {
    const proofs = bits.map((bit, n) => ({ id: "00", amount: 2 ** bit, secret: String(n), C: "" }));
    const feeOf = (inputs) => Math.ceil((inputs.length * ppk) / 1000);
    const covers = (inputs) => total(inputs) - feeOf(inputs) >= amount;
    const largestFirst = proofs.toSorted((a, b) => b.amount - a.amount);
    const chosen = select(proofs, amount, feeOf);
    expect(covers(chosen ?? [])).toBe(largestFirst.some((_, n) => covers(largestFirst.slice(0, n + 1))));
    expect(new Set(chosen).size).toBe(chosen?.length ?? 0);
    expect(select(proofs.toReversed(), amount, feeOf)).toEqual(chosen);
  });
  fc.assert(property, { seed: 60, numRuns: 300 });
});
