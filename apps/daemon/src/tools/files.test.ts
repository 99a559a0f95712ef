import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { memoryStorage } from "@didactyl/nostr";
import { createTrust, fileTools } from "@didactyl/tools-local";
import fc from "fast-check";
import { afterEach, beforeEach, describe, expect, it } from "vitest";
import { callTool } from "../../test/call.ts";
import { shellTool } from "./shell.ts";
import { diskWorkspace } from "./workspace-disk.ts";

const FOREIGN = { labels: ["foreign"] };
let root: string;
let storage = memoryStorage();
const at = (path) => join(root, path);
const work = (path) => at(`home/work/${path}`);
beforeEach(() => {
  root = fs.mkdtempSync(join(tmpdir(), "files-"));
  storage = memoryStorage();
  fs.mkdirSync(work(""), { recursive: true });
  for (const file of ["home/key", "config.json", "outside"]) fs.writeFileSync(at(file), "SECRET");
});
afterEach(() => fs.rmSync(root, { recursive: true }));

/** Each call is a restart: only the disk and the storage carry over. */
function start(folder = "home/work") {
  const options = { workingDirectory: at(folder), home: at("home"), hidden: [at("config.json"), at("home/key")] };
  const workspace = diskWorkspace(options, storage);
  const [reader, writer] = fileTools(workspace);
  const read = (path, offset, more) => callTool(reader, { path, offset }, more);
  return {
    workspace,
    read,
    write: (path, content, more) => callTool(writer, { path, content }, more),
    isForeign: async (path) => (await read(path)).labels.includes("foreign"),
    async shell(command, more, reads = ["private"]) {
      const limits = { timeoutSeconds: 20, maxOutputBytes: 4000, allowlist: [] };
      const { tool } = await shellTool({ ...options, ...limits, sandbox: "off" });
      return (await callTool(workspace.watched({ ...tool, reads }), { command }, more)).labels;
    },
  };
}

describe("files", () => {
  it("are written, listed and read as private", async () => {
    const { read, write } = start();
    expect(await write("notes/é.md", "\ufeffhé")).toMatchObject({ success: true, bytes: 6 });
    expect(await read(work("notes/é.md"))).toEqual({ success: true, size: 6, content: "hé", labels: ["private"] });
    expect([(await read()).entries, (await read("notes/")).entries]).toEqual([["notes/"], ["é.md"]]);
    expect((await read("nothing")).error).toContain("does not exist");
    expect((await read("notes/é.md", 7)).error).toContain("only 6 bytes");
    fs.writeFileSync(work("image"), Buffer.from([0x89, 0x50, 0]));
    expect((await read("image")).note).toContain("binary");
    execFileSync("mkfifo", [work("pipe")]);
    for (const { error } of [await read("pipe"), await write("pipe", ""), await write("notes", "")])
      expect(error).toContain("ordinary file");
  });

  it("come whole, part by part, as do folders", async () => {
    const { read } = start();
    async function parts(path, field) {
      const all = [];
      for (let offset = 0; offset !== undefined; ) {
        const part = await read(path, offset, { maxOutputBytes: 500 });
        all.push(...part[field]);
        offset = part.next_offset;
      }
      return all;
    }
    const text = fc.string({ unit: fc.constantFrom(...'a"\n\x01é日🦕'), maxLength: 600, size: "max" });
    const property = fc.asyncProperty(text, async (content) => {
      fs.writeFileSync(work("long"), content);
      expect((await parts("long", "content")).join("")).toBe(content);
    });
    await fc.assert(property, { seed: 1, numRuns: 20 });
    for (let n = 0; n < 80; n++) fs.writeFileSync(work(`file ${n}`), "");
    expect(await parts(".", "entries")).toEqual(fs.readdirSync(work("")).sort());
  });

  it.each([
    ["home/work", ["../key", "../../outside", "up/outside", "up/new/file", "link", "dangling", "hard", "../work2"]],
    [".", ["home/key", "home/new", "home", "config.json", "home/work/hard"]],
    ["home", ["key", "new"]],
  ])("outside %s, in the home or in the config are closed", async (folder, paths) => {
    fs.symlinkSync(root, work("up"));
    fs.symlinkSync(at("outside"), work("link"));
    fs.symlinkSync(at("new"), work("dangling"));
    fs.linkSync(at("home/key"), work("hard"));
    const { read, write } = start(folder);
    for (const path of [...paths, at("config.json")])
      for (const { error } of [await read(path), await write(path, "x")])
        expect(error, path).toMatch(/outside the working|home or config|leads nowhere/);
    expect(fs.readdirSync(root).sort()).toEqual(["config.json", "home", "outside"]);
  });
});

describe("a foreign mark", () => {
  it("outlasts a restart, a rename and an editor's save, until a clean run replaces the file", async () => {
    await start().write("dir/a", "x", FOREIGN);
    await start().write("b", "x", FOREIGN);
    await start().write("clean", "x");
    fs.renameSync(work("dir"), work("moved"));
    fs.writeFileSync(work("draft"), "edited");
    fs.renameSync(work("draft"), work("b"));
    const { isForeign, write } = start();
    expect(await Promise.all(["moved/a", "b", ".", "clean"].map(isForeign))).toEqual([true, true, true, false]);
    await write("b", "mine");
    expect(await start().isForeign("b")).toBe(false);
  });

  it("passes to shell output and to copies, until they are deleted", async () => {
    const { shell, write, isForeign } = start();
    expect(await shell("echo mine > clean")).toEqual(["private"]);
    await write("a", "x", FOREIGN);
    expect(await shell("cat a > b; rm a; touch -t 200001010000 b")).toContain("foreign");
    expect([await isForeign("b"), await isForeign("clean")]).toEqual([true, false]);
    await shell("rm b");
    expect(await shell("cat clean")).toEqual(["private"]);
  });

  it.each([
    ["a foreign run", FOREIGN, ["private"]],
    ["a shell with the network", {}, ["private", "foreign"]],
  ])("goes on what %s changes", async (_, more, reads) => {
    await start().shell("echo x > made", more, reads);
    expect(await start().isForeign("made")).toBe(true);
  });

  it("spares simple commands on other files, and no command that could read it", async () => {
    const { shell, write } = start();
    await write("saved/page", "x", FOREIGN);
    await write("docs/mine", "x");
    fs.symlinkSync(work("saved/page"), work("link"));
    for (const command of ["echo 'a b' > new && cat new | wc -l", "ls -l docs; grep -n x docs/mine"])
      expect(await shell(command), command).toEqual(["private"]);
    const reading = [
      "ls",
      "ls -l > out",
      "cat saved/page",
      "cat link",
      "cat s*/p*",
      "grep -r x",
      'echo "$(ls)"',
      "echo\nls",
    ];
    for (const command of [
      ...reading,
      "cat < saved/page",
      "cat docs/../link",
      "cat sa'ved'/page",
      "wc --files0-from=new",
    ])
      expect(await shell(command), command).toContain("foreign");
  });

  it("stays off a folder that only gained a file", async () => {
    const { shell, write, workspace } = start();
    await write("docs/mine", "x");
    await shell("echo x > docs/page; mkdir made", FOREIGN);
    expect(await workspace.marked()).toEqual(["docs/page", "made"]);
  });

  it("is listed and cleared by /trust, and named for the run that read it", async () => {
    const { write, workspace, isForeign } = start();
    for (const path of ["saved/page", "odd\nname", "other"]) await write(path, "x", FOREIGN);
    const trust = createTrust(workspace);
    const read = new Set();
    const reads = (labels) => labels.map((label) => read.add(label));
    const run = (rest) => trust.toolSet.commands.trust.run(rest, { reads });
    const [reader] = fileTools(workspace, trust);
    await callTool(reader, { path: "other" }, { run: "one" });
    await callTool(workspace.watched({ ...reader, run: () => "" }, trust), {}, { run: "two" });
    expect(["one", "two", "three"].map((id) => trust.toolSet.markedFilesRead(id).length)).toEqual([1, 4, 0]);
    expect(await run("")).toContain("- odd%0aname\n- other\n- saved\n- saved/page");
    expect([...read]).toEqual(["foreign", "private"]);
    await expect(run("missing")).rejects.toThrow("Nothing is marked");
    expect(await run("saved/page")).toContain("Cleared 2 marks");
    expect(await run("odd%0aname")).toContain("Cleared 1 mark.");
    expect([await start().isForeign("saved/page"), await isForeign("other")]).toEqual([false, true]);
    expect(await run("all")).toContain("No file is marked");
    expect(await start().shell("cat *")).toEqual(["private"]);
  });

  it("goes on what a command changed before a crash", async () => {
    const [reader] = fileTools(start().workspace);
    await new Promise((written) => {
      const run = () => new Promise(() => written(fs.writeFileSync(work("half"), "x")));
      start()
        .workspace.watched({ ...reader, run })
        .run({}, FOREIGN);
    });
    expect(await start().isForeign("half")).toBe(true);
  });
});
