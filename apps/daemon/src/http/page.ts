import { existsSync, readdirSync, statSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { extname, join, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { type Route, sendJson } from "./server.ts";

/** The build copies the page here, beside the bundle. */
const PAGE_FOLDER = fileURLToPath(new URL("page", import.meta.url));
export const NO_PAGE = 'This daemon was built without its page. Run "npm run build" in the project, and restart it.';

const TYPES: Record<string, string> = {
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript; charset=utf-8",
  ".css": "text/css; charset=utf-8",
  ".txt": "text/plain; charset=utf-8",
  ".svg": "image/svg+xml",
  ".png": "image/png",
  ".webmanifest": "application/manifest+json",
};

const HEADERS = {
  "x-content-type-options": "nosniff",
  "x-frame-options": "DENY",
  "referrer-policy": "no-referrer",
  "cross-origin-resource-policy": "same-origin",
};

export const hasPage = (folder = PAGE_FOLDER): boolean => existsSync(join(folder, "index.html"));

/** Repeats the page's content security policy as a header, where it also covers workers and can forbid framing. */
function policyFor(html: string): string {
  const own = /http-equiv="Content-Security-Policy"\s+content="([^"]+)"/.exec(html)?.[1] ?? "default-src 'self'";
  return `${own}; frame-ancestors 'none'`;
}

/** Serves the files that are in `folder` now. A request only picks among them, so no path can lead elsewhere. */
export async function pageRoute(folder = PAGE_FOLDER): Promise<Route> {
  if (!hasPage(folder))
    return { method: "GET", path: /^\/$/, handle: (_, response) => sendJson(response, 404, { error: NO_PAGE }) };
  const html = await readFile(join(folder, "index.html"), "utf8");
  // The tag tells the page that a daemon serves it. Asking by a request would log an error on a static host.
  const marked = html.replace("</head>", '<meta name="didactyl-daemon" /></head>');
  const policy = policyFor(html);
  const files = new Set(
    readdirSync(folder, { recursive: true, encoding: "utf8" })
      .filter((file) => statSync(join(folder, file)).isFile())
      .map((file) => file.replaceAll(sep, "/")),
  );
  return {
    method: "GET",
    path: /^\/(?!api\/)(.*)$/,
    async handle(_, response, [path]) {
      const file = path || "index.html";
      if (!files.has(file)) return sendJson(response, 404, { error: "Nothing is here." });
      const body = file === "index.html" ? marked : await readFile(join(folder, file));
      response.writeHead(200, {
        ...HEADERS,
        "content-security-policy": policy,
        "content-type": TYPES[extname(file)] ?? "application/octet-stream",
        // The names of assets hold a hash of their content.
        "cache-control": file.startsWith("assets/") ? "max-age=31536000, immutable" : "no-cache",
        // The relay's NIP-11 document has the same address as the page.
        vary: "accept",
      });
      response.end(body);
    },
  };
}
