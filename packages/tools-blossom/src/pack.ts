// Blossom stores files ("blobs") on HTTP servers, each under its SHA-256, so any copy can be checked and any server can
// stand in for another. BUD-01 covers fetching, BUD-02 uploading, BUD-03 a user's list of servers (kind 10063), and
// BUD-11 authorization (auth.ts). Files that are sent privately are encrypted first (cipher.ts).

import { type Action, defineTool, type Tool, type ToolSet } from "@didactyl/core";
import type { Host } from "@didactyl/nostr";
import { DidactylError } from "@didactyl/util";
import type * as z from "zod";
import {
  blobInput,
  downloadInput,
  listInput,
  parsePerson,
  parseReference,
  parseServer,
  uploadInput,
} from "./inputs.ts";
import { attachmentsOf } from "./links.ts";
import type { BlossomOptions, Setup } from "./options.ts";
import { NO_SERVER, ownServers } from "./servers.ts";

const COMMON = { group: "blossom", resumable: true, timeoutMs: 15 * 60_000 };

/** Most runs move no file, so the code that does is loaded on first use. */
const load = () => import("./lazy.ts");

/**
 * The addresses in a call that the gate must check, as the model wrote them. A bare hash, or one of our own servers, is
 * not among them, because using it tells nothing to anyone new.
 */
function reachedBy(host: Host, { blob, server }: { blob?: string; server?: string }): string[] {
  const reaches = blob && parseReference(blob).url ? [blob] : [];
  return server && !ownServers(host).includes(parseServer(server)) ? [...reaches, server] : reaches;
}

function uploadAction(host: Host, input: z.infer<typeof uploadInput>): Action {
  const recipient = input.to && parsePerson(host, input.to);
  // This call reads a private file and sends it in one step, so the gate never sees the run as having read private
  // data. Calling it `control` makes the gate ask whenever the run has read foreign text, as it would for a `send`
  // after the file had been read.
  const disclosesFile = input.file && !(recipient && host.isAdmin(recipient));
  return {
    effect: disclosesFile ? "control" : "send",
    reaches: reachedBy(host, input),
    ...(recipient ? { recipients: [recipient] } : { detail: "It is not encrypted, so it becomes public." }),
  };
}

const LABELS = { blob: "Address or hash", server: "Server" };

function toolsOf(setup: Setup): Tool[] {
  const { host } = setup;
  return [
    defineTool({
      ...COMMON,
      name: "blossom_upload",
      description: "Upload text, a file or a blob. With `to`, sends it privately as an attachment. Else it is public.",
      input: uploadInput,
      effect: (input) => uploadAction(host, input),
      describe: ({ to }) => ({
        summary: to ? "send this as an encrypted file" : "upload this for anyone to read",
        arguments: {
          to: to ? { label: "To", person: parsePerson(host, to) } : undefined,
          file: "My file",
          text: "Text",
          type: "Type",
          ...LABELS,
        },
      }),
      reads: ["private"],
      run: async (input, call) => (await load()).upload(setup, input, call),
    }),
    defineTool({
      ...COMMON,
      name: "blossom_download",
      description: "Fetch a blob and check its hash. Gives its text, or saves it if `file` is set.",
      input: downloadInput,
      effect: (input) => ({ effect: input.file ? "control" : "fetch", reaches: reachedBy(host, input) }),
      describe: () => ({ summary: "download this file", arguments: { ...LABELS, file: "Save it as" } }),
      reads: ["foreign"],
      run: async (input, call) => (await load()).download(setup, input, call),
    }),
    defineTool({
      ...COMMON,
      name: "blossom_head",
      description: "See which servers hold a blob, and its size and type.",
      input: blobInput,
      effect: (input) => ({ effect: "fetch", reaches: reachedBy(host, input) }),
      reads: [],
      describe: () => ({ summary: "ask servers about this file", arguments: LABELS }),
      run: async (input, call) => (await load()).head(setup, input, call),
    }),
    defineTool({
      ...COMMON,
      name: "blossom_list",
      description: "List uploaded blobs, newest first.",
      input: listInput,
      effect: (input) => ({ effect: "fetch", reaches: reachedBy(host, input) }),
      reads: [],
      describe: ({ pubkey }) => ({
        summary: "ask servers for a list of files",
        arguments: { pubkey: pubkey ? { label: "Of", person: parsePerson(host, pubkey) } : undefined, ...LABELS },
      }),
      run: async (input, call) => (await load()).list(setup, input, call),
    }),
    defineTool({
      ...COMMON,
      name: "blossom_delete",
      description: "Delete a blob that you uploaded from your servers.",
      input: blobInput,
      effect({ blob, server }) {
        // Throws for a malformed one now, so that the admin is not asked to approve it.
        parseReference(blob);
        return { effect: "control", reaches: reachedBy(host, { server }) };
      },
      describe: () => ({ summary: "delete this file from my servers", arguments: LABELS }),
      reads: [],
      run: async (input, call) => (await load()).remove(setup, input, call),
    }),
  ];
}

/**
 * The tools that upload, download, list and delete files on Blossom servers, and the reader of the files that the admin
 * attaches to a DM.
 *
 * @example
 * const agent = createAgent({
 *   signer,
 *   transport,
 *   tools: [blossomTools({ maxBytes: 20_000_000 })],
 *   settings: { blossom: { servers: ["https://blossom.example"] } },
 * });
 */
export function blossomTools(options: BlossomOptions = {}): (host: Host) => ToolSet {
  const { workspace, readPdf, maxBytes = 100_000_000 } = options;
  if (!Number.isSafeInteger(maxBytes) || maxBytes < 1) {
    throw new DidactylError("bad_option", "Give maxBytes as a whole number of bytes, 1 or more.");
  }
  return (host) => {
    const setup = { host, maxBytes, readPdf, workspace: typeof workspace === "function" ? workspace(host) : workspace };
    return {
      tools: toolsOf(setup),
      groups: { blossom: "upload, download and send files" },
      notSetUp: (): Record<string, string> => (ownServers(host).length === 0 ? { blossom: NO_SERVER } : {}),
      blobs: {
        put: async (...given) => (await load()).blobStore(host).put(...given),
        get: async (...given) => (await load()).blobStore(host).get(...given),
        remove: async (...given) => (await load()).blobStore(host).remove(...given),
      },
      async attachments({ text, file }, signal) {
        const found = attachmentsOf(text, file);
        return found.length > 0 ? (await load()).readAttachments(setup, found, signal) : undefined;
      },
    };
  };
}
