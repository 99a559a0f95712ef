import { defineTool, type PackedFile, partOf, type Tool } from "@didactyl/core";
import { byteLength, decodeText, messageOf, startOf } from "@didactyl/util";
import { closest } from "fastest-levenshtein";
import * as z from "zod";
import { folderName } from "../bundles/upkeep.ts";
import type { Skill } from "../skill.ts";
import type { SkillToolOptions } from "./options.ts";
import { ranked } from "./rank.ts";

const MAX_MATCHES = 8;
/** Kept free for the fields that every result has. */
const FRAME_BYTES = 300;
const NO_SHELL = "There is no shell here, so its scripts cannot be run.";

const sizeOf = (value: unknown): number => byteLength(JSON.stringify(value));

/** As much of a text from `offset` on as fits in `room` bytes of JSON. */
function contentFrom(text: string, offset: number, room: number): { content: string; next_offset?: number } {
  if (offset > text.length) throw new Error(`It has only ${text.length} characters.`);
  const { part, next } = partOf(text, offset, room);
  return { content: part, next_offset: next };
}

/** The paths that fit in `room` bytes. */
function listing(files: PackedFile[], room: number): { files: string[]; more_files?: string } {
  let left = room;
  const paths = files
    .map(({ path }) => path)
    .filter((path) => {
      left -= sizeOf(path) + 1;
      return left >= 0;
    });
  const more = files.length - paths.length;
  return { files: paths, ...(more > 0 && { more_files: `${more} more. Give a folder as file to list it.` }) };
}

/** skill_load: the second and third step of the disclosure that offer.ts begins. */
export function loadTool({ host, skills }: SkillToolOptions): Tool {
  /** The admin approved a stranger's text and the names of its files, but not what the files hold. */
  const isStrangers = ({ author }: Skill): boolean => author !== host.pubkey && !host.isAdmin(author);

  const filesOf = async ({ files, author }: Skill): Promise<PackedFile[]> =>
    files ? (await skills.files.bundles()).open(files, author) : [];

  /** Puts the files where the shell finds them. Nothing is run. */
  async function forShell(skill: Skill, files: PackedFile[]): Promise<{ folder?: string; note?: string }> {
    const folders = (await skills.files.packs()).find(({ skillFolders }) => skillFolders)?.skillFolders;
    if (!folders || !skill.files) return { note: NO_SHELL };
    try {
      const folder = await folders.place(folderName(skill.d, skill.files), files, { foreign: isStrangers(skill) });
      return { folder, note: "The shell finds its files in this folder. Paths in its text are relative to that." };
    } catch (error) {
      return { note: `The shell cannot have its files. ${messageOf(error)}` };
    }
  }

  /** The text is of use even while its files are out of reach. */
  async function aboutFiles(skill: Skill, room: number): Promise<object> {
    if (!skill.files) return {};
    try {
      const files = await filesOf(skill);
      return { ...listing(files, room), ...(await forShell(skill, files)) };
    } catch (error) {
      return { note: messageOf(error) };
    }
  }

  async function fileOf(skill: Skill, path: string, offset: number, room: number): Promise<object> {
    const files = await filesOf(skill);
    const alike = (text: string): string => text.normalize().toLowerCase();
    const file = files.find((each) => each.path === path) ?? files.find((each) => alike(each.path) === alike(path));
    if (!file) {
      const inside = files.filter((each) => path === "." || each.path.startsWith(`${path}/`));
      if (inside.length > 0) return listing(inside, room);
      const paths = files.map((each) => each.path);
      const hint = paths.length > 0 ? `The nearest is ${closest(path, paths)}.` : "It has only its text.";
      throw new Error(`${skill.d} has no such file. ${hint}`);
    }
    const text = decodeText(file.bytes);
    if (text !== undefined) return { file: file.path, ...contentFrom(text, offset, room - sizeOf(file.path)) };
    return { file: file.path, binary: true, bytes: file.bytes.length, ...(await forShell(skill, files)) };
  }

  return defineTool({
    name: "skill_load",
    description: "Read a skill's instructions, or one of its files.",
    group: "skills",
    core: () => skills.peek().adopted.some(({ offered, files, rest }) => offered || files || rest),
    effect: "none",
    reads: ["private", "foreign"],
    resumable: true,
    staysWhole: true,
    input: z.object({
      d: z.string().trim().max(500).describe("Its name, or words to find one"),
      file: z.string().trim().max(500).optional().describe("A path in the skill"),
      offset: z.int().min(0).optional().describe("next_offset of the last part"),
    }),
    async run({ d, file = "", offset = 0 }, call) {
      call.reads([]);
      const { named } = await skills.snapshot();
      const all = [...named.values()].filter(({ verbatim }) => !verbatim);
      // Skills name each other as "collection:skill".
      const names = [d, d.split(":").at(-1) ?? d].map((name) => name.toLowerCase());
      const skill =
        all.find((each) => each.d === d) ??
        names.flatMap((name) => all.filter((each) => each.d.toLowerCase() === name))[0];
      if (!skill) {
        const hits = await ranked(
          all.filter(({ offered }) => offered),
          d,
        );
        const matches = hits
          .slice(0, MAX_MATCHES)
          .map((hit) => ({ d: hit.skill.d, description: startOf(hit.skill.description, 150) }));
        if (matches.length === 0)
          throw new Error("No skill in force has that name, or those words in its description.");
        call.reads(["private"]);
        return { success: false, error: "No skill has that name. Load one of these if it fits.", matches };
      }

      if (skill.private) call.reads(["private"]);
      const room = call.maxOutputBytes - FRAME_BYTES;
      const path = file
        .replaceAll("\\", "/")
        .replace(/^(\{baseDir\}|\$\{\w+\}|\.)\/(?=.)/, "")
        .replace(/\/$/, "");
      if (path && path.toLowerCase() !== "skill.md") {
        if (isStrangers(skill)) call.reads(["foreign"]);
        return fileOf(skill, path, offset, room);
      }
      const needs = isStrangers(skill) ? undefined : skill.extra?.compatibility;
      const about = {
        d: skill.d,
        ...(offset === 0 && typeof needs === "string" && { needs: startOf(needs, 500) }),
        ...(offset === 0 && (await aboutFiles(skill, room / 4))),
      };
      return { ...about, ...contentFrom(skill.template, offset, room - sizeOf(about)) };
    },
  });
}
