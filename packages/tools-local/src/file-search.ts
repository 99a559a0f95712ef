import { type CallContext, defineTool, type Tool } from "@didactyl/core";
import { byteLength, encodingOf, matchesWildcard, startOf } from "@didactyl/util";
import * as z from "zod";
import { path } from "./file-path.ts";
import { MAX_TEXT_BYTES } from "./file-text.ts";
import { isPdf, MAX_PDF_BYTES, type PdfReader } from "./pdf-reader.ts";
import type { Trust } from "./trust.ts";
import type { Workspace, WorkspaceFile } from "./workspace.ts";

const MAX_ENTRIES = 5000;
const MAX_TOTAL_BYTES = 200_000_000;
const MAX_SECONDS = 20;
const MAX_FILES_SHOWN = 50;
const MAX_LINES_SHOWN = 5;
const LINE_LENGTH = 200;
/** Left for a result's other fields. */
const RESERVED_BYTES = 500;
/** Searched only if `path` names them. */
const PASSED_OVER = [".git/", "node_modules/"];

interface Entry {
  /** A folder's ends in a slash. */
  path: string;
  name: string;
  /** The marked paths whose names are part of this one. */
  marks: string[];
}

interface Match {
  path: string;
  /** Each begins with its number, or in a PDF with its page. */
  lines?: string[];
  more_lines?: number;
}

interface Parts {
  workspace: Workspace;
  trust?: Trust;
  readPdf?: PdfReader;
}

/** macOS stores the accents of a name apart from their letters. */
const fold = (text: string): string => text.normalize().toLowerCase();

/** Without a `*` any part of the name may match, and with one the whole name must. */
const matchesName = (name: string, query: string): boolean =>
  query.includes("*") ? matchesWildcard(name, query) : name.includes(query);

function linesWith(text: string, query: string, byPage: boolean): string[] {
  if (!fold(text).includes(query)) return [];
  let page = "1";
  return text.split(/\r\n?|\n/).flatMap((line, index) => {
    const marker = byPage && /^\[Page (\d+) of \d+/.exec(line)?.[1];
    if (marker) page = marker;
    const at = marker ? -1 : fold(line).indexOf(query);
    if (at < 0) return [];
    const start = line.length > LINE_LENGTH ? Math.max(0, at - LINE_LENGTH / 4) : 0;
    return `${byPage ? `page ${page}` : index + 1}: ${startOf(line.slice(start), LINE_LENGTH).trim()}`;
  });
}

async function search({ workspace, trust, readPdf }: Parts, query: string, top: string, call: CallContext) {
  const deadline = AbortSignal.any([call.signal, AbortSignal.timeout(MAX_SECONDS * 1000)]);
  const matches: Match[] = [];
  const marksShown: string[] = [];
  const left = { entries: MAX_ENTRIES, bytes: MAX_TOTAL_BYTES, room: call.maxOutputBytes - RESERVED_BYTES };
  let unread = 0;
  let markedNames: Promise<string[]> | undefined;

  /** A listing says only that some name in it is marked. Where the marks are not known, any may be. */
  async function isMarked(name: string): Promise<boolean> {
    markedNames ??= trust?.marked().then((paths) => paths.map((each) => fold(each.replace(/.*\//, ""))));
    const names = await markedNames;
    return !names || names.includes(".") || names.includes(fold(name));
  }

  /** Empty for a binary file, and undefined for one that is too large or cannot be read. */
  async function linesOf(file: WorkspaceFile, name: string): Promise<string[] | undefined> {
    const start = await file.read(0, Math.min(file.size, 1024));
    const pdf = isPdf(start, /\.pdf$/i.test(name));
    if (!pdf && encodingOf(start) === "utf-8" && start.includes(0)) return [];
    if (file.size > (pdf ? MAX_PDF_BYTES : MAX_TEXT_BYTES)) return undefined;
    left.bytes -= file.size;
    const bytes = await file.read(0, file.size);
    const text = pdf ? await readPdf?.(bytes, deadline) : new TextDecoder(encodingOf(bytes)).decode(bytes);
    return text === undefined ? undefined : linesWith(text, query, pdf);
  }

  function show({ path, name, marks }: Entry, lines: string[] = []): void {
    if (lines.length === 0 && !(name && matchesName(fold(name), query))) return;
    const more = lines.length - MAX_LINES_SHOWN;
    const match = {
      path,
      ...(lines.length > 0 && { lines: lines.slice(0, MAX_LINES_SHOWN) }),
      ...(more > 0 && { more_lines: more }),
    };
    left.room -= byteLength(JSON.stringify(match)) + 1;
    if (left.room < 0 && matches.length > 0) return;
    matches.push(match);
    marksShown.push(...marks);
  }

  // Breadth first, so that a limit cuts off the deepest files. PDFs come last, since they are slow.
  const waiting: Entry[] = [{ path: top, name: "", marks: [] }];
  const pdfs: Entry[] = [];
  const mayGoOn = (): boolean =>
    !deadline.aborted && matches.length < MAX_FILES_SHOWN && Object.values(left).every((each) => each > 0);
  while (mayGoOn()) {
    const entry = waiting.shift() ?? pdfs.shift();
    if (!entry) break;
    left.entries--;
    // What the workspace refuses, such as a link that leads out of it, is not even named.
    const opened = await (entry.name ? workspace.open(entry.path).catch(() => undefined) : workspace.open(top));
    if (opened?.kind === "file") {
      const lines = await linesOf(opened, entry.path)
        .catch(() => undefined)
        .finally(opened.close);
      if (!lines) unread++;
      show(opened.foreign ? { ...entry, marks: [...entry.marks, entry.path] } : entry, lines);
    } else if (opened) {
      show(entry);
      // A link to a folder has no slash. It is not followed, since it could lead in a circle.
      if (entry.name && !entry.path.endsWith("/")) continue;
      const folder = entry.path.replace(/^\.?\/?$|^\.\//, "").replace(/[^/]$/, "$&/");
      for (const listed of opened.names.filter((each) => !PASSED_OVER.includes(each))) {
        const name = listed.replace(/\/$/, "");
        const marks = opened.foreign && (await isMarked(name)) ? [...entry.marks, folder + name] : entry.marks;
        (/\.pdf$/i.test(listed) ? pdfs : waiting).push({ path: folder + listed, name, marks });
      }
    }
  }
  const isCut = waiting.length + pdfs.length > 0 || left.room < 0;
  return { matches, marksShown, unread, isCut };
}

export function fileSearchTool(parts: Parts): Tool {
  return defineTool({
    name: "local_file_search",
    description: "Find text in the names and contents of files, ignoring case. In a name, * stands for anything.",
    input: z.object({ query: z.string().trim().min(1).max(200), path: path.default(".") }),
    group: "local",
    effect: "none",
    reads: ["private"],
    resumable: true,
    async run({ query, path }, call) {
      const { matches, marksShown, unread, isCut } = await search(parts, fold(query), path || ".", call);
      if (marksShown.length > 0) {
        call.reads(["private", "foreign"]);
        parts.trust?.noteRead(call.run, marksShown);
      }
      const note = [
        isCut && "The search stopped at a limit, so there may be more. Narrow the query or the path.",
        unread > 0 && `The text of ${unread} of the files was not searched: too large, or an unreadable PDF.`,
      ].filter(Boolean);
      return { ...(note.length > 0 && { note: note.join(" ") }), matches };
    },
  });
}
