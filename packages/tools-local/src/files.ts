import { type CallContext, defineTool, partOf, type Tool } from "@didactyl/core";
import { byteLength, DidactylError, decodeText, encodingOf } from "@didactyl/util";
import * as z from "zod";
import { fileEditTool } from "./file-edit.ts";
import { path } from "./file-path.ts";
import { fileSearchTool } from "./file-search.ts";
import { MAX_TEXT_BYTES } from "./file-text.ts";
import { fitResult, RESERVED_BYTES } from "./fit.ts";
import { checkPdfSize, isPdf, type PdfReader } from "./pdf-reader.ts";
import type { Trust } from "./trust.ts";
import type { Workspace, WorkspaceFile, WorkspaceFolder } from "./workspace.ts";

const NOT_TEXT = "This file is binary, or text that is not UTF-8, so it is not shown.";

/**
 * The tools that read, write, edit and search files, which can reach only what is in `workspace`. With `trust`,
 * a question names the marked files that its run has read. With `readPdf`, a PDF is read as its text.
 *
 * @example
 * const agent = createAgent({ signer, transport, tools: [...fileTools(workspace)] });
 */
export function fileTools(workspace: Workspace, trust?: Trust, readPdf?: PdfReader): Tool[] {
  async function contentOf(file: WorkspaceFile, path: string, offset: number, call: CallContext): Promise<object> {
    const { size } = file;
    const start = await file.read(0, Math.min(size, 1024));
    if (readPdf && isPdf(start, /\.pdf$/i.test(path))) {
      checkPdfSize(size);
      return textPart(await readPdf(await file.read(0, size), call.signal), offset, call.maxOutputBytes);
    }
    if (encodingOf(start) === "utf-8" || size > MAX_TEXT_BYTES) return excerpt(file, offset, call.maxOutputBytes);
    const text = decodeText(await file.read(0, size));
    return text === undefined ? { size, note: NOT_TEXT } : textPart(text, offset, call.maxOutputBytes);
  }
  const read = defineTool({
    name: "local_file_read",
    description:
      "Read a text file or PDF, or list a folder, in the working directory. To go on, pass next_offset as offset.",
    input: z.object({ path: path.default("."), offset: z.int().min(0).default(0) }),
    group: "local",
    effect: "none",
    reads: ["private"],
    resumable: true,
    async run({ path, offset }, call) {
      const opened = await workspace.open(path);
      if (opened.foreign) {
        call.reads(["private", "foreign"]);
        trust?.noteRead(call.run, opened.kind === "file" ? [path] : await trust.marked(path));
      }
      if (opened.kind === "folder") return listing(opened, offset, call.maxOutputBytes);
      return contentOf(opened, path, offset, call).finally(opened.close);
    },
  });
  const write = defineTool({
    name: "local_file_write",
    description: "Create or replace a text file in the working directory. Missing folders are made.",
    input: z.object({ path: path.min(1), content: z.string() }),
    group: "local",
    effect: () => ({ effect: "control", allowable: true }),
    describe: () => ({
      summary: "write this file, replacing any of that name",
      arguments: { path: "File", content: "Text" },
    }),
    reads: [],
    async run({ path, content }, { labels, signal }) {
      const bytes = new TextEncoder().encode(content);
      await workspace.write(path, bytes, { foreign: labels.includes("foreign"), signal });
      return { bytes: bytes.length };
    },
  });
  return [read, write, fileEditTool(workspace), fileSearchTool({ workspace, trust, readPdf })];
}

function listing({ names }: WorkspaceFolder, offset: number, maxOutputBytes: number): object {
  const rest = names.slice(offset);
  // Counts the names that fit by measuring them as one text. NUL separates them, because no name holds one and because
  // in JSON it takes more room than the `","` between the items of a list.
  const fitting = fitResult(`${rest.join("\0")}\0`, maxOutputBytes).split("\0").length - 1;
  const entries = rest.slice(0, Math.max(1, fitting));
  return { ...(entries.length < rest.length && { next_offset: offset + entries.length }), entries };
}

/** For text that had to be decoded whole, in which an offset counts characters and not bytes. */
function textPart(text: string, offset: number, maxOutputBytes: number): object {
  if (offset > text.length)
    throw new DidactylError("bad_offset", `The text has only ${text.length} characters. Use a smaller offset.`);
  const { part, next } = partOf(text, offset, maxOutputBytes - RESERVED_BYTES);
  return { next_offset: next, length: text.length, content: part };
}

async function excerpt(file: WorkspaceFile, offset: number, maxOutputBytes: number): Promise<object> {
  const { size } = file;
  if (offset > size) throw new DidactylError("bad_offset", `The file has only ${size} bytes. Use a smaller offset.`);
  const bytes = await file.read(offset, Math.min(size - offset, maxOutputBytes));
  // An offset that the model chose itself may fall inside a character, so UTF-8 continuation bytes are skipped.
  let skipped = 0;
  while (offset > 0 && skipped < 3 && (bytes[skipped] ?? 0) >> 6 === 0b10) skipped++;
  const text = textOf(bytes.subarray(skipped), offset + bytes.length < size);
  if (text === undefined) return { size, note: NOT_TEXT };
  const content = fitResult(text, maxOutputBytes);
  const end = offset + skipped + byteLength(content);
  return { size, ...(end < size && { next_offset: end }), content: offset ? content : content.replace(/^\ufeff/, "") };
}

/** Undefined if the bytes are not UTF-8 text. If the file `continues`, a character cut off at the end is dropped. */
function textOf(bytes: Uint8Array, continues: boolean): string | undefined {
  if (bytes.includes(0)) return undefined;
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes, { stream: continues });
  } catch {
    return undefined;
  }
}
