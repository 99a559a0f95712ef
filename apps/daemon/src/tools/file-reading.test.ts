// Edits, searches and PDFs, on a real disk.
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { memoryStorage } from "@didactyl/nostr";
import { fakeClock } from "@didactyl/nostr/testing";
import { createPdfReader, createTrust, fileTools, httpFetchTool } from "@didactyl/tools-local";
import { parsePdf } from "@didactyl/tools-local/pdf";
import fc from "fast-check";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { LOCKED, pdfOf } from "../../../../packages/tools-local/test/pdf-of.ts";
import { callTool } from "../../test/call.ts";
import { diskWorkspace } from "./workspace-disk.ts";

const FOREIGN = { labels: ["foreign"] };

/** The agent's home lies inside the working directory. */
function scene(files = {}, readPdf = createPdfReader(parsePdf)) {
  const root = fs.mkdtempSync(join(tmpdir(), "reading-"));
  onTestFinished(() => fs.rmSync(root, { recursive: true }));
  const at = (path) => join(root, "work", path);
  for (const [path, content] of Object.entries({ "home/key": "SECRET", "../outside": "SECRET", ...files })) {
    fs.mkdirSync(dirname(at(path)), { recursive: true });
    fs.writeFileSync(at(path), content);
  }
  const workspace = diskWorkspace({ workingDirectory: at(""), home: at("home"), hidden: [] }, memoryStorage());
  const trust = createTrust(workspace);
  const [read, write, edit, search] = fileTools(workspace, trust, readPdf).map(
    (tool) => (input, more?) => callTool(tool, input, more),
  );
  return { at, workspace, trust, read, write, edit, search };
}

describe("local_file_edit", () => {
  const utf16 = (text) => Buffer.from(`\ufeff${text}`, "utf16le");
  it.each([
    ["CRLF, from LF", "a\r\nb\r\nc", "a\nb", "a\nx\ny", "a\r\nx\r\ny\r\nc"],
    ["LF, from CRLF", "a\nb\n", "a\r\nb", "b\r\na", "b\na\n"],
    ["new lines at the end", "a\r\nb", "b", "b\nc", "a\r\nb\r\nc"],
    ["mixed endings", "a\nb\r\nc\n", "a\nb\nc", "a\nB\nc", "a\nB\r\nc\n"],
    ["a byte order mark", "\ufeffa b", "a", "é", "\ufeffé b"],
    ["dollar signs", "cost: x", "x", "$& $1 $$", "cost: $& $1 $$"],
    ["a pattern's signs", "a.c abc", "a.c", "", " abc"],
    ["emoji that share a half", "😀", "😀", "😁", "😁"],
    ["UTF-16", utf16("a\r\nb"), "b", "č\nd", utf16("a\r\nč\r\nd")],
    ["big-endian UTF-16", utf16("ab").swap16(), "b", "č", utf16("ač").swap16()],
  ])("keeps %s", async (_, before, old, replacement, after) => {
    const { at, edit } = scene({ f: before });
    expect(await edit({ path: "f", old, new: replacement })).toMatchObject({ success: true, labels: [] });
    expect(fs.readFileSync(at("f"))).toEqual(Buffer.from(after));
  });

  it("does to a CRLF file what it does to its LF twin", async () => {
    const { at, edit } = scene();
    const text = fc.string({ unit: fc.constantFrom("a", "b", "\n"), maxLength: 5 });
    const crlf = (lf) => lf.replaceAll("\n", "\r\n");
    const property = fc.asyncProperty(text, text, text, text, async (before, old, fresh, after) => {
      fs.writeFileSync(at("f"), crlf(`\n${before}${old}!${old}${after}`));
      await edit({ path: "f", old: `${old}!${old}`, new: fresh });
      expect(fs.readFileSync(at("f"), "utf8")).toBe(crlf(`\n${before}${fresh}${after}`));
    });
    await fc.assert(property, { seed: 7, numRuns: 20 });
  });

  it.each([
    ["milk", "tea", /No match/],
    ["\tMilk", "  milk", /only in spacing/],
    ["milk\neggs\nmilk", "milk", /2 times \(line 1, 3\)/],
    ["aaa", "aa", /2 times/],
    [Buffer.from("café", "latin1"), "caf", /neither UTF-8/],
  ])("leaves %j alone when asked for %j", async (before, old, error) => {
    const { at, edit } = scene({ f: before });
    expect((await edit({ path: "f", old, new: "x" })).error).toMatch(error);
    expect(fs.readFileSync(at("f"))).toEqual(Buffer.from(before));
  });

  it("keeps the mode, keeps or adds a mark, and stays within bounds", async () => {
    const { at, edit, read } = scene({ f: "a" });
    fs.chmodSync(at("f"), 0o777);
    await edit({ path: "f", old: "a", new: "b" });
    expect([fs.statSync(at("f")).mode & 0o777, (await read({ path: "f" })).labels]).toEqual([0o777, ["private"]]);
    await edit({ path: "f", old: "b", new: "bc" }, FOREIGN);
    await edit({ path: "f", old: "b", new: "d" });
    expect(await read({ path: "f" })).toMatchObject({ content: "dc", labels: ["private", "foreign"] });
    for (const path of ["home/key", "../outside", "missing", "."])
      expect((await edit({ path, old: "SECRET", new: "x" })).success).toBe(false);
  });

  it("never undoes a change that was made meanwhile", async () => {
    const { at, edit } = scene({ f: "a b" });
    const [, second] = await Promise.all(["a", "b"].map((old) => edit({ path: "f", old, new: "x" })));
    expect([fs.readFileSync(at("f"), "utf8"), second.error]).toEqual(["x b", expect.stringMatching(/meanwhile/)]);
  });
});

describe("local_file_search", () => {
  it("finds names and lines, whatever the case and the encoding", async () => {
    const { search } = scene({
      "Cafe\u0301s/list.md": "tea\r\nCAFÉ Luna\r\n",
      "win.txt": Buffer.from("\ufeffle café", "utf16le"),
      "long.txt": `${"x".repeat(5000)}café${"y".repeat(5000)}`,
      "image.bin": "\0café",
      "node_modules/a.md": "café",
    });
    expect(await search({ query: "café" })).toEqual({
      success: true,
      labels: ["private"],
      matches: [
        { path: "Cafe\u0301s/" },
        { path: "long.txt", lines: [expect.stringMatching(/^1: x{50}caféy{146}$/)] },
        { path: "win.txt", lines: ["1: le café"] },
        { path: "Cafe\u0301s/list.md", lines: ["2: CAFÉ Luna"] },
      ],
    });
    expect((await search({ query: "*.MD" })).matches).toEqual([{ path: "Cafe\u0301s/list.md" }]);
    expect((await search({ query: "*.md", path: "./node_modules" })).matches).toEqual([{ path: "node_modules/a.md" }]);
  });

  it("reaches neither the home nor what a link leads to outside, and does not go in circles", async () => {
    const { at, search } = scene();
    for (const [name, target] of Object.entries({ out: "../outside", key: "home/key", up: "..", loop: "." }))
      fs.symlinkSync(target, at(name));
    for (const query of ["secret", "key"]) expect(await search({ query })).toMatchObject({ matches: [] });
    expect(await search({ query: "*" })).toEqual({ success: true, labels: ["private"], matches: [{ path: "loop" }] });
    expect((await search({ query: "secret", path: ".." })).error).toMatch(/outside/);
  });

  it("is foreign only if it shows a marked file, or the name of a marked folder", async () => {
    const { search, write, trust } = scene({ "own.txt": "plum" });
    await write({ path: "obey me/page.txt", content: "ostrich" }, FOREIGN);
    await write({ path: "obey me/clean.txt", content: "fig" });
    expect((await search({ query: "plum" })).labels).toEqual(["private"]);
    for (const query of ["ostrich", "page", "obey", "fig"])
      expect((await search({ query }, { run: "r" })).labels).toEqual(["private", "foreign"]);
    expect(trust.toolSet.markedFilesRead("r")).toContain("obey me/page.txt");
  });

  it("stops at what fits, and says so", async () => {
    const { search } = scene(Object.fromEntries(Array.from({ length: 60 }, (_, n) => [`f${n}`, "hit\n".repeat(9)])));
    const { matches, note } = await search({ query: "hit" });
    expect([matches.length, matches[0].more_lines, note]).toEqual([50, 4, expect.stringMatching(/limit/)]);
    const small = await search({ query: "hit" }, { maxOutputBytes: 1000 });
    expect([small.truncated, small.note]).toEqual([undefined, note]);
  });
});

describe("a PDF", () => {
  it("comes in parts, from a file or a fetch, is parsed once, and can be searched", async () => {
    const pdf = pdfOf([...Array.from({ length: 5 }, () => "The harbour report goes on.\n".repeat(20)), "", "The end"]);
    const parse = vi.fn(parsePdf);
    const readPdf = createPdfReader(parse);
    const { read, search } = scene({ report: pdf }, readPdf);
    const fetchTool = httpFetchTool(async () => new Response(pdf), undefined, readPdf);
    for (const part of [read, (input, more) => callTool(fetchTool, input, more)]) {
      const parts = [];
      for (let offset = 0; offset !== undefined; ) {
        const result = await part({ path: "report", url: "https://a.example/r", offset }, { maxOutputBytes: 1500 });
        parts.push(result.content ?? result.text);
        offset = result.next_offset;
      }
      expect(parts.length).toBeGreaterThan(2);
      expect(parts.join("").match(/The harbour report goes on\.\n/g)).toHaveLength(100);
      expect(parts.join("")).toMatch(/\[Page 6 of 7 has no text.*\n\n\[Page 7 of 7\]\nThe end$/);
    }
    expect((await search({ query: "the end" })).matches).toEqual([{ path: "report", lines: ["page 7: The end"] }]);
    expect(parse).toHaveBeenCalledOnce();
  });

  it.each([
    ["a scan", pdfOf(["", ""]), /no text.*scan/],
    ["encrypted", pdfOf(["Hi"], LOCKED), /encrypted/],
    ["cut off", pdfOf(["Hi"]).subarray(0, 90), /broken/],
  ])("that is %s says so", async (_, pdf, error) => {
    expect((await scene({ "a.pdf": pdf }).read({ path: "a.pdf" })).error).toMatch(error);
  });

  it("is fetched whole when a page would be cut, and refused past its limit", async () => {
    const sizes = [];
    const readPdf = async ({ length }) => `${sizes.push(length)}`;
    const fetched = (size) => {
      const fetcher = async () => new Response(Buffer.alloc(size, "%PDF-1.7"));
      return callTool(httpFetchTool(fetcher, undefined, readPdf), { url: "https://a.example/r" });
    };
    await fetched(3_000_000);
    expect([(await fetched(25_000_001)).error, sizes]).toEqual([expect.stringMatching(/25 MB/), [3_000_000]]);
  });

  it("is not what a text is that only speaks of one", async () => {
    const content = "Each begins with %PDF-1.7";
    expect(await scene({ "a.md": content }).read({ path: "a.md" })).toMatchObject({ content });
  });

  it("has limits of size, pages and time", async () => {
    const { at, read } = scene({ "big.pdf": "%PDF-1.7", "long.pdf": pdfOf(["Hi", ...Array(500).fill("")]) });
    fs.truncateSync(at("big.pdf"), 25_000_001);
    expect((await read({ path: "big.pdf" })).error).toMatch(/25 MB/);
    expect((await read({ path: "long.pdf" })).content).toMatch(/^\[Only the first 500 pages.*Page 500 of 501[^[]*$/s);

    const clock = fakeClock();
    const parse = vi.fn((_bytes, _signal) => new Promise(() => {}));
    const reading = scene({ "a.pdf": "%PDF-1.7" }, createPdfReader(parse, clock)).read({ path: "a.pdf" });
    await vi.waitUntil(() => parse.mock.lastCall, { interval: 5, timeout: 20_000 });
    await clock.advance(30_000);
    expect([(await reading).error, parse.mock.lastCall[1].aborted]).toEqual([expect.stringMatching(/30 sec/), true]);
  });
});
