import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type CallContext, defineTool, type Label } from "@didactyl/core";
import { memoryStorage } from "@didactyl/nostr";
import { expect, onTestFinished, test } from "vitest";
import * as z from "zod";
import { diskWorkspace } from "./workspace-disk.ts";

test("commands run beside a job's and share their marks, while the file tools wait", async () => {
  const root = mkdtempSync(join(tmpdir(), "workspace-"));
  onTestFinished(() => rmSync(root, { recursive: true }));
  const workspace = diskWorkspace({ workingDirectory: root, home: join(root, "home"), hidden: [] }, memoryStorage());
  function run(work: () => unknown, labels: Label[], isBackground: boolean) {
    const tool = defineTool({
      name: "sh",
      description: "",
      input: z.object({}),
      effect: "control",
      reads: [],
      run: work,
    });
    const read: Label[] = [];
    const call = { labels, isBackground, reads: (given: Label[]) => read.push(...given) } as unknown as CallContext;
    return Promise.resolve(workspace.watched(tool).run({}, call)).then(() => read);
  }
  let finish = () => {};
  const finished = new Promise<void>((resolve) => (finish = resolve));
  const job = run(() => finished.then(() => writeFileSync(join(root, "copy"), "Theirs")), [], true);
  expect(await run(() => {}, [], false)).toEqual([]);
  const marked = workspace.marked();
  await run(() => writeFileSync(join(root, "page"), "Theirs"), ["foreign"], false);
  finish();
  expect(await job).toContain("foreign");
  expect(await marked).toEqual(["copy", "page"]);
});
