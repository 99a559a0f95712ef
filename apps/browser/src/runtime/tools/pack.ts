import type { ToolPack } from "@didactyl/agent";
import { defineTool, type Tool } from "@didactyl/core";
import { httpFetchTool, webAddress, webSearchTools } from "@didactyl/tools-local";
import { DidactylError } from "@didactyl/util";
import * as z from "zod";
import { CLICK_TIMEOUT_MS, type Clicks } from "../clicks.ts";
import { checkPublic } from "../fetch.ts";
import type { Folder } from "../folder.ts";
import { folderTools } from "./files.ts";
import { localStorageTool } from "./local-storage.ts";
import { readPdf } from "./pdf.ts";

const SHOWN_CHARACTERS = 200;

function tabOpenTool(clicks: Clicks): Tool {
  return defineTool({
    name: "browser_tab_open",
    description: "Open a web page in a new tab for the user, who must click first. You do not see the page.",
    input: z.object({ url: z.string().trim().max(2000) }),
    group: "browser",
    effect({ url }) {
      checkPublic(webAddress(url));
      return { effect: "fetch", reaches: [url] };
    },
    describe: () => ({ summary: "open this page in a new tab", arguments: { url: "Address" } }),
    reads: [],
    timeoutMs: CLICK_TIMEOUT_MS,
    async run(input, { signal }) {
      const url = webAddress(input.url).href;
      await clicks.request(`Open ${url} in a new tab`, { type: "open", url }, signal);
      return { url };
    },
  });
}

function clipboardTool(clicks: Clicks): Tool {
  return defineTool({
    name: "browser_clipboard",
    description: "Read the user's clipboard, or write text to it. The user must click first.",
    input: z.object({ action: z.enum(["read", "write"]), text: z.string().optional() }),
    group: "browser",
    // What is written may be pasted into a terminal or a payment.
    effect: ({ action }) => ({ effect: action === "read" ? "none" : "control" }),
    describe: ({ action }) => ({ summary: `${action} your clipboard`, arguments: { action: [], text: "Text" } }),
    reads: ["foreign", "private"],
    timeoutMs: CLICK_TIMEOUT_MS,
    async run({ action, text }, { signal, reads }) {
      if (action === "read")
        return { text: await clicks.request("Show the agent your clipboard", { type: "paste" }, signal) };
      reads([]);
      if (text === undefined) throw new DidactylError("bad_input", "Give the text to write.");
      const shown = text.length > SHOWN_CHARACTERS ? `${text.slice(0, SHOWN_CHARACTERS)}…` : text;
      await clicks.request(`Copy to your clipboard: ${shown}`, { type: "copy", text }, signal);
      return {};
    },
  });
}

export function browserTools(clicks: Clicks, folder: Folder | undefined): ToolPack {
  return (host) => {
    const files = folder && folderTools(folder, clicks, host.storage("workspace"));
    const search = webSearchTools(() => host.searchSettings?.(), host.fetch);
    return {
      ...files,
      ...search,
      tools: [
        { ...httpFetchTool(host.fetch, "browser_fetch", readPdf), group: "browser" },
        ...search.tools,
        tabOpenTool(clicks),
        clipboardTool(clicks),
        localStorageTool(host.storage("browser")),
        ...(files?.tools ?? []),
      ],
      groups: { browser: "open a tab, clipboard, local storage", ...(folder && { local: "read, edit, search files" }) },
    };
  };
}
