import { expect, test } from "vitest";
import { createTrust } from "./trust.ts";

test("a file named all is listed in a form that clears only its own mark", async () => {
  let paths = ["all", "page.html"];
  const { run } = createTrust({
    marked: async (path) => paths.filter((each) => !path || each === path),
    async trust(path) {
      paths = paths.filter((each) => path && each !== path);
    },
  }).toolSet.commands.trust;
  const call = { reads() {} };
  const [, listed] = /^- (.*)$/m.exec(await run("", call));
  await run(listed, call);
  expect(paths).toEqual(["page.html"]);
});
