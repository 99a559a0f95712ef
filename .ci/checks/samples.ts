// The ```ts blocks of the documentation. All are compiled. One with "// Prints: TEXT" comments is also run.
import { readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { published, root } from "./workspace.ts";

/** The names that a sample which is not run may use without declaring them. */
export const GIVEN = `
declare const nsec: string, npub: string, relayUrls: string[], baseUrl: string, apiKey: string, model: string;
declare const createAgent: typeof import("@didactyl/agent").createAgent;
declare const options: import("@didactyl/agent").AgentOptions;
declare const agent: import("@didactyl/agent").Agent;
declare const workspace: import("@didactyl/tools-local").Workspace;
`;

export function blocksIn(page, language) {
  const fence = new RegExp(`^ *\`\`\`(?:${language})\\r?\\n([^]*?)^ *\`\`\``, "gm");
  return [...readFileSync(page, "utf8").matchAll(fence)].map(([, code]) => code);
}

const pagesIn = (folder) =>
  readdirSync(folder)
    .filter((name) => name.endsWith(".md"))
    .map((name) => join(folder, name));

export const samples = [root, join(root, "docs"), ...published.map(({ folder }) => folder)]
  .flatMap(pagesIn)
  .flatMap((page) =>
    blocksIn(page, "ts|typescript").map((code, index) => ({
      page,
      name: `${relative(root, page).replace(/\W/g, "-")}-${index + 1}`,
      code,
      prints: [...code.matchAll(/\/\/ Prints: (.*)/g)].map(([, line]) => `${line}\n`).join(""),
    })),
  );
