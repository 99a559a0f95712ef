import { execFileSync } from "node:child_process";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, relative } from "node:path";
import { memoryStorage } from "@didactyl/util";
import { expect, onTestFinished, test } from "vitest";
import { diskWorkspace } from "../tools/workspace-disk.ts";
import { findSkills } from "./find.ts";
import { readSkill } from "./read.ts";
import { skillFolders } from "./shell-folders.ts";

const SKILL = "---\nname: pdf\ndescription: For PDFs.\n---\nRead it.";

function folderOf(files: Record<string, string | Buffer>): string {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "didactyl-skills-")));
  onTestFinished(() => rmSync(root, { recursive: true }));
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text);
  }
  return root;
}

test("each file of a skill's folder is taken, or named with the reason", () => {
  const root = folderOf({
    "secret.txt": "OUTSIDE",
    "pdf/SKILL.md": SKILL,
    "pdf/scripts/fill.py": "print()",
    "pdf/.env": "KEY=1",
    "pdf/.env.example": "KEY=",
    "pdf/node_modules/a/b.js": "",
    "pdf/key.txt": `nsec1${"q".repeat(58)}`,
  });
  const links = { out: "../secret.txt", up: "..", same: "scripts/fill.py", env: ".env", loop: ".", broken: "gone" };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(root, "pdf", name));
  const { files, notes } = readSkill(join(root, "pdf"));
  expect(files.map(({ path }) => path)).toEqual([".env.example", "same", "scripts/fill.py"]);
  expect(notes).toEqual([
    "Left out, as it is hidden, and may hold secrets: .env",
    "Left out, as it is a link to nothing: broken",
    "Left out, as it is a link to something that is left out: env",
    "Left out, as it holds a secret key: key.txt",
    "Left out, as it is a link in a circle: loop",
    "Left out, as a program made it: node_modules",
    "Left out, as it is a link that leads out of the skill's folder: out, up",
  ]);
});

test("SKILL.md takes the files beside it only in a folder of the skill's name, and cannot be a link to elsewhere", () => {
  const root = folderOf({ "SKILL.md": SKILL, "tax.pdf": "", "pdf/SKILL.md": SKILL, "pdf/forms.md": "", "sly/a": "" });
  expect(readSkill(join(root, "SKILL.md"))).toMatchObject({ files: [], notes: [expect.stringContaining("left out")] });
  expect(readSkill(join(root, "pdf/SKILL.md")).files).toMatchObject([{ path: "forms.md" }]);
  symlinkSync("../SKILL.md", join(root, "sly/SKILL.md"));
  expect(() => readSkill(join(root, "sly"))).toThrow("leads out of the folder");
});

test("a folder of many skills stands for each of them once", () => {
  const root = folderOf({
    "README.md": "# Skills",
    "digest.md": SKILL,
    ".claude/skills/a/skill.md": SKILL,
    ".git/b/SKILL.md": SKILL,
    "skills/c/SKILL.md": SKILL,
    "skills/c/examples/SKILL.md": SKILL,
  });
  symlinkSync("..", join(root, "skills/loop"));
  const { paths, notes } = findSkills(root);
  expect(paths.map((path) => relative(root, path))).toEqual(["digest.md", ".claude/skills/a", "skills/c"]);
  expect(notes).toEqual([expect.stringContaining("README.md")]);
});

test("files as Windows saves them are found as skills, and checked for keys", () => {
  const utf16 = (text: string): Buffer => Buffer.from(`\ufeff${text.replaceAll("\n", "\r\n")}`, "utf16le");
  const root = folderOf({
    "big.md": utf16(SKILL).swap16(),
    "little.md": utf16(SKILL),
    "pdf/SKILL.md": utf16(SKILL),
    "pdf/key.txt": utf16(`nsec1${"q".repeat(58)}`),
  });
  const skills = findSkills(root).paths.map(readSkill);
  expect(skills).toMatchObject(Array(3).fill({ draft: { d: "pdf", content: "Read it." }, files: [] }));
  expect(skills[2]?.notes).toEqual(["Left out, as it holds a secret key: key.txt"]);
});

test("the shell's copy can be run, is mended when changed, is marked if foreign, and is cleared away", async () => {
  const [root, home] = [folderOf({}), folderOf({ "kept/a": "" })];
  const workspace = diskWorkspace({ workingDirectory: root, home, hidden: [] }, memoryStorage());
  const folders = skillFolders(workspace, root);
  const files = [{ path: "scripts/hi.sh", bytes: Buffer.from("#!/bin/sh\necho hi") }];
  const script = join(await folders.place("own", files, { foreign: false }), "scripts/hi.sh");
  writeFileSync(script, "#!/bin/sh\necho no");
  await folders.place("own", files, { foreign: false });
  expect(String(execFileSync(script))).toBe("hi\n");
  await folders.place("theirs", files, { foreign: true });
  expect(await workspace.marked()).toContain(".didactyl-skills/theirs/scripts/hi.sh");
  await folders.keepOnly(["own"]);
  expect([readdirSync(join(root, ".didactyl-skills")), await workspace.marked()]).toEqual([["own"], []]);

  rmSync(join(root, ".didactyl-skills"), { recursive: true });
  symlinkSync(home, join(root, ".didactyl-skills"));
  await expect(folders.place("own", files, { foreign: false })).rejects.toThrow();
  await folders.keepOnly([]).catch(() => {});
  expect([readdirSync(home), existsSync(join(home, "kept/a"))]).toEqual([["kept"], true]);
});
