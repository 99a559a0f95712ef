import { mkdirSync, mkdtempSync, readdirSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type CallContext, defineTool, type Label } from "@didactyl/core";
import { memoryStorage } from "@didactyl/nostr";
import { expect, onTestFinished, test } from "vitest";
import * as z from "zod";
import { diskWorkspace } from "./workspace-disk.ts";
import { IS_SAFE_BESIDE_COMMANDS, listFolder, openFile, replaceFile } from "./workspace-files.ts";

const onLinux = test.runIf(IS_SAFE_BESIDE_COMMANDS);
const bytes = Buffer.from("Text");

function scene() {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "workspace-")));
  onTestFinished(() => rmSync(root, { recursive: true }));
  const workspace = diskWorkspace({ workingDirectory: root, home: join(root, "home"), hidden: [] }, memoryStorage());
  /** Runs `work` as a command, and gives the labels of its output. */
  function run(work: () => unknown, labels: Label[], isBackground = false) {
    const input = z.object({});
    const tool = defineTool({ name: "sh", description: "", input, effect: "control", reads: [], run: work });
    const read: Label[] = [];
    const call = { labels, isBackground, reads: (given: Label[]) => read.push(...given) } as unknown as CallContext;
    return Promise.resolve(workspace.watched(tool).run({}, call)).then(() => read);
  }
  /** Starts a job's command, and gives the function that has it write a file and end. */
  function startJob(labels: Label[]) {
    let finish = () => {};
    const finished = new Promise<void>((resolve) => (finish = resolve));
    const job = run(() => finished.then(() => writeFileSync(join(root, "copy"), "Theirs")), labels, true);
    return () => Promise.resolve(finish()).then(() => job);
  }
  async function isForeign(path: string) {
    const opened = await workspace.open(path);
    if (opened.kind === "file") await opened.close();
    return opened.foreign;
  }
  return { root, workspace, run, startJob, isForeign };
}

test("commands run beside a job's and share their marks", async () => {
  const { root, workspace, run, startJob } = scene();
  const finish = startJob([]);
  expect(await run(() => {}, [])).toEqual([]);
  await run(() => writeFileSync(join(root, "page"), "Theirs"), ["foreign"]);
  expect(await workspace.marked()).toEqual(["."]);
  expect(await finish()).toContain("foreign");
  expect(await workspace.marked()).toEqual(["copy", "page"]);
});

onLinux.each([false, true])("files are written and read beside a job's command (foreign: %s)", async (foreign) => {
  const { workspace, startJob, isForeign } = scene();
  const finish = startJob([]);
  await workspace.write("notes/new", bytes, { foreign });
  await workspace.write("notes/new", bytes, { foreign, replacing: bytes });
  expect([await isForeign("notes/new"), await isForeign("notes")]).toEqual([foreign, foreign]);
  expect([(await finish()).includes("foreign"), await isForeign("copy")]).toEqual([foreign, foreign]);
});

onLinux("what a foreign job's command writes is never read as clean, even from a file that was open", async () => {
  const { root, workspace, startJob, isForeign } = scene();
  for (const name of ["copy", "old"]) writeFileSync(join(root, name), "Ours");
  const finish = startJob(["foreign"]);
  const opened = await workspace.open("copy");
  if (opened.kind !== "file") throw new Error("It is a file.");
  onTestFinished(opened.close);
  expect([opened.foreign, (await opened.read(0, 9)).length]).toEqual([false, 4]);
  writeFileSync(join(root, "log"), "Theirs");
  expect([await isForeign("old"), await isForeign("log"), await isForeign(".")]).toEqual([false, true, true]);
  await finish();
  await expect(opened.read(0, 9)).rejects.toThrow("changed meanwhile");
});

onLinux("a folder that became a link after its check is not entered", async () => {
  const [{ root }, { root: outside }] = [scene(), scene()];
  mkdirSync(join(outside, "inner"));
  writeFileSync(join(outside, "inner/secret"), "Secret");
  symlinkSync(outside, join(root, "docs"));
  const at = (path: string) => ({ root, real: join(root, "docs/inner", path) });
  const uses = [
    () => openFile(at("secret")),
    () => listFolder(at(""), () => false),
    () => replaceFile(at("new"), bytes, 0o600),
  ];
  for (const use of uses) await expect(use()).rejects.toThrow(join(root, "docs"));
  expect(readdirSync(join(outside, "inner"))).toEqual(["secret"]);
});
