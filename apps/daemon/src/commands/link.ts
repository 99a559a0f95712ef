import { DidactylError } from "@didactyl/util";
import * as z from "zod";
import { type HomeFlags, locateHome } from "../home/home.ts";
import { isRunning, readRunInfo } from "../home/running.ts";
import { LINK_TERMS, linkTo } from "../http/link.ts";
import { NO_PAGE } from "../http/page.ts";
import { portToken } from "../http/token.ts";
import { commandLine } from "../terminal/text.ts";

const PATIENCE_MS = 10_000;

/** Prints the link alone on stdout, for `xdg-open "$(didactyl link)"`. */
export async function link(flags: HomeFlags): Promise<void> {
  const home = locateHome(flags);
  const info = isRunning(home) ? readRunInfo(home) : undefined;
  if (!info)
    throw new DidactylError("not_running", `No agent is ready in ${home.folder}. Run "${commandLine("start", home)}".`);
  if (!info.page)
    throw new DidactylError("no_page", info.port ? NO_PAGE : "The page is not served, because http.enabled is false.");
  const response = await fetch(`${info.page}api/link`, {
    method: "POST",
    headers: { authorization: `Bearer ${portToken(home)}` },
    signal: AbortSignal.timeout(PATIENCE_MS),
  });
  if (!response.ok)
    throw new DidactylError("no_link", `The daemon refused (${response.status}). Restart it if its token has changed.`);
  const { code } = z.object({ code: z.string() }).parse(await response.json());
  process.stdout.write(`${linkTo(info.page, code)}\n`);
  process.stderr.write(`${LINK_TERMS}\n`);
}
