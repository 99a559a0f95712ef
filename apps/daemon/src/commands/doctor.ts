import { DidactylError } from "@didactyl/util";
import { examine } from "../doctor/examine.ts";
import type { Finding } from "../doctor/finding.ts";
import { type HomeFlags, locateHome } from "../home/home.ts";
import { SHORTEST_SECRET } from "../log.ts";
import { printJson } from "../terminal/json.ts";
import { count, paint, printable } from "../terminal/text.ts";

const COLOURS = { ok: "cyan", skip: "dim", warn: "yellow", fail: "red" } as const;
const INDENT = " ".repeat(14);

function show({ check, subject, status, detail, remedy }: Finding): void {
  const lines = [subject ? `${subject}: ${detail}` : detail, ...(remedy ? [`Remedy: ${remedy}`] : [])];
  const text = printable(lines.join("\n")).replaceAll("\n", `\n${INDENT}`);
  console.log(`${paint(COLOURS[status], status.padEnd(5))}${check.padEnd(9)}${text}`);
}

export async function doctor(flags: HomeFlags & { json?: boolean; timeout: string }): Promise<void> {
  const seconds = Number(flags.timeout);
  if (!(seconds > 0 && seconds <= 600))
    throw new DidactylError("bad_flag", "--timeout: Use a number of seconds, up to 600.");
  const checks: Finding[] = [];
  const secrets: string[] = [];
  const cleanups: (() => void)[] = [];
  await examine({
    home: locateHome(flags),
    ms: Math.ceil(seconds * 1000),
    hide: (more) => secrets.push(...more.filter((secret) => secret.length >= SHORTEST_SECRET)),
    onEnd: (cleanup) => cleanups.push(cleanup),
    report(finding) {
      const detail = secrets.reduce((rest, secret) => rest.replaceAll(secret, "[secret]"), finding.detail);
      checks.push({ ...finding, detail });
      if (!flags.json) show({ ...finding, detail });
    },
  });
  for (const cleanup of cleanups.reverse()) cleanup();

  const tally = (wanted: Finding["status"]): number => checks.filter(({ status }) => status === wanted).length;
  if (flags.json) printJson({ version: 1, ok: tally("fail") === 0, checks });
  else console.log(`\n${tally("ok")} passed, ${count(tally("warn"), "warning")}, ${tally("fail")} failed.`);
  if (tally("fail") > 0) process.exitCode = 1;
}
