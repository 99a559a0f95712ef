import fc from "fast-check";
import { expect, it } from "vitest";
import { printable } from "./text.ts";

it("keeps ordinary text as it is", () => {
  const text = "Ångström 👩‍👩‍👧\n\tשלום [31m";
  expect(printable(text)).toBe(text);
});

it("leaves nothing that a terminal would obey", () => {
  expect(printable("a\x1b[2Jb\x1b]0;title\x07c\rd")).toBe("abcd");
  const controls = ["\x1b", "\x9b", "\x9d", "\x07", "\r", "\b", "\u202e"];
  const text = fc.string({ unit: fc.constantFrom(...controls, "[", "]", "2", "J", ";") });
  fc.assert(
    fc.property(text, (typed) => controls.every((control) => !printable(typed).includes(control))),
    { seed: 1 },
  );
});
