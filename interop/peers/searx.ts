import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onPath } from "../lib/install.ts";
import { type Running, startPeer } from "../lib/process.ts";

export interface Page {
  url: string;
  title: string;
  content: string;
}

const literal = (text: string): string => `'${text.replaceAll("'", "''")}'`;

/**
 * These replace searx's own settings whole. Its one engine is SQLite, which holds the pages in its query. There is no
 * other engine, autocomplete, proxy or scheduled check, so it contacts nothing.
 */
function settingsFor(port: number, pages: Page[]): object {
  const rows = pages.map(({ url, title, content }) => `(${[url, title, content].map(literal).join()})`);
  const query_str = `SELECT column1 AS url, column2 AS title, column3 AS content FROM (VALUES ${rows.join()})
    WHERE instr(lower(column2 || ' ' || column3), lower(:query))`;
  return {
    general: { debug: false, instance_name: "interop" },
    search: { safe_search: 0, autocomplete: "", default_lang: "", ban_time_on_fail: 5, max_ban_time_on_fail: 5 },
    server: {
      port,
      bind_address: "127.0.0.1",
      secret_key: "interop",
      base_url: false,
      image_proxy: false,
      method: "POST",
    },
    ui: {
      static_path: "/usr/share/python3-searx/static",
      templates_path: "/usr/share/python3-searx/templates",
      default_theme: "oscar",
      default_locale: "",
    },
    outgoing: { request_timeout: 20 },
    engines: [
      {
        name: "pages",
        shortcut: "p",
        engine: "sqlite",
        categories: "general",
        database: ":memory:",
        query_str,
        limit: 50,
      },
    ],
    locales: { en: "English" },
    doi_resolvers: { none: "http://127.0.0.1/" },
    default_doi_resolver: "none",
  };
}

/** Debian's searx, which finds those of `pages` that hold the query's text. */
export async function startSearx(pages: Page[]): Promise<Running> {
  const folder = mkdtempSync(join(tmpdir(), "didactyl-searx-"));
  const file = join(folder, "settings.yml");
  return startPeer({
    program: onPath("searx-run"),
    settings(port) {
      writeFileSync(file, JSON.stringify(settingsFor(port, pages)));
      return { args: [], env: { SEARX_SETTINGS_PATH: file } };
    },
    health: "/healthz",
  }).finally(() => rmSync(folder, { recursive: true }));
}
