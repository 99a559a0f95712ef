// Imports every skill below the folders in DIDACTYL_SKILLS, and reads each with all its files in a new home.
import { mkdirSync, readdirSync, readFileSync, statSync } from "node:fs";
import { delimiter, dirname, join, relative } from "node:path";
import { expect, it, onTestFinished, vi } from "vitest";
import { connectDaemon } from "../../apps/daemon/src/control/connect.ts";
import { locateHome } from "../../apps/daemon/src/home/home.ts";
import { makeHome } from "../../apps/daemon/test/home.ts";
import { serveOutsideRelay } from "../../apps/daemon/test/outside-relay.ts";
import { serveBlossom } from "../../packages/tools-blossom/test/server.ts";

const folders = process.env.DIDACTYL_SKILLS?.split(delimiter) ?? [];
const env = { DIDACTYL_NSEC: "12".repeat(32) };

const filesBelow = (folder: string): string[] =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));

function skillsBelow(folder: string) {
  return filesBelow(folder)
    .filter((path) => path.endsWith("/SKILL.md"))
    .map((main) => {
      const [, fields, text] = /^---\n(.*?)\n---\n(.*)$/s.exec(readFileSync(main, "utf8").replaceAll("\r\n", "\n"));
      const paths = filesBelow(dirname(main)).flatMap((path) => (path === main ? [] : relative(dirname(main), path)));
      return { d: /^name:\s*["']?([^"'\n]+)/m.exec(fields)[1].trim(), text: text.trim(), folder: dirname(main), paths };
    });
}

/** A new home reads megabytes from its relay, which may take longer than `home.start` waits. */
async function start(home: ReturnType<typeof makeHome>): Promise<() => Promise<unknown>> {
  const { child, output, ended } = home.launch(["start", "--log", "json"], env);
  await vi.waitFor(() => expect(output.stdout).toContain('"event":"ready"'), 120_000);
  return async () => child.kill() && ended;
}

it.each([
  ["a relay alone", false],
  ["a relay and Blossom", true],
])("brings each skill and its files to a new home through %s", async (name, hasBlossom) => {
  expect(folders, "Set DIDACTYL_SKILLS to folders that hold skills.").not.toEqual([]);
  const skills = folders.flatMap(skillsBelow);
  const [relay, blossom] = [await serveOutsideRelay(), await serveBlossom()];
  const config = { relays: [relay.url], lookup_relays: [], http: { enabled: false } };
  const first = makeHome({ ...config, ...(hasBlossom && { blossom: { servers: [blossom.url] } }) });
  const stop = await start(first);
  const { stdout, stderr } = await first.run(["skill", "import", ...folders], env);
  const backup = await first.run(["export", first.path("backup.jsonl")], env);
  await stop();
  const imported = stdout.match(/^Imported /gm)?.length ?? 0;

  const second = makeHome({ ...config, tools: { shell: { enabled: true } } });
  await start(second);
  const agent = await connectDaemon(locateHome({ home: second.folder }));
  onTestFinished(() => agent.stop());

  async function load(d: string, file?: string) {
    const result = await agent.call("skill_load", { d, file });
    for (let part = result; part.next_offset; result.content += part.content)
      part = await agent.call("skill_load", { d, file, offset: part.next_offset });
    return result;
  }
  const same = (a: string, b: string): boolean =>
    statSync(b, { throwIfNoEntry: false }) && readFileSync(a).equals(readFileSync(b));

  mkdirSync(second.path("out"));
  await second.run(["skill", "export", "--out", second.path("out")], env);
  const faults: string[] = [];
  let whole = 0;
  for (const { d, text, folder, paths } of skills) {
    const before = faults.length;
    const loaded = await load(d);
    if (loaded.content?.trim() !== text) faults.push(`${d}: its text ${loaded.error ?? "differs"}`);
    for (const path of paths) {
      const [source, file] = [join(folder, path), await load(d, path)];
      // The model is given text, which has no byte order mark.
      const asText = new TextDecoder().decode(readFileSync(source));
      const isRead = file.binary ? file.bytes === statSync(source).size : file.content === asText;
      if (!isRead) faults.push(`${d}/${path}: skill_load ${file.error ?? "differs"}`);
      if (!same(source, join(loaded.folder ?? "", path))) faults.push(`${d}/${path}: the shell's copy differs`);
      if (!same(source, second.path(`out/${d}/${path}`))) faults.push(`${d}/${path}: the export differs`);
    }
    if (faults.length === before) whole++;
  }

  const isPart = ({ tags }): boolean => tags[0]?.[1]?.startsWith("didactyl/bundle/");
  const parts = (await relay.find({ kinds: [30078], limit: 1000 })).filter(isPart).length;
  const saved = first
    .read("backup.jsonl")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line))
    .filter(isPart).length;
  console.log(
    `Through ${name}: ${imported} of ${skills.length} import, and ${whole} load with all of their ` +
      `${skills.flatMap(({ paths }) => paths).length} files. ${parts} events and ${blossom.blobs.size} blobs hold ` +
      `the files, and the backup has them in ${saved} events.`,
  );
  expect({ stderr, faults, imported, backup: backup.code }).toEqual({
    stderr: "",
    faults: [],
    imported: skills.length,
    backup: 0,
  });
});
