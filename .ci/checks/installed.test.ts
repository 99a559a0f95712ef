// Packs the built packages, installs them with npm outside the checkout, and uses them there.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { build } from "esbuild";
import { publint } from "publint";
import ts from "typescript";
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from "vitest";
import { makeHome } from "../../apps/daemon/test/home.ts";
import { calling, serveModel } from "../../apps/daemon/test/model.ts";
import { serveOutsideRelay } from "../../apps/daemon/test/outside-relay.ts";
import { copyExample, examples, glueOf, projectFor, toJavaScript } from "./example.ts";
import { installOutside, projectsIn, run, tarballOf } from "./outside.ts";
import { weightOf } from "./page-weight.ts";
import { blocksIn, GIVEN, samples } from "./samples.ts";
import { entries, libraries, published, root } from "./workspace.ts";

vi.setConfig({ testTimeout: 120_000, hookTimeout: 300_000 });

const outside = realpathSync(mkdtempSync(join(tmpdir(), "didactyl-installed-")));
const { plain, withPeers: project } = projectsIn(outside);
const node = (file, env) => run(process.execPath, [file], { cwd: project, env });

function write(name, text, folder = project) {
  writeFileSync(join(folder, name), text);
  return join(folder, name);
}

const exportingAll = (list) =>
  list.map(({ specifier }, index) => `export * as e${index} from "${specifier}";`).join("\n");

/** The errors in these files and in our own declarations. Other packages' declarations are theirs to check. */
function typeErrors(files, settings) {
  const all = { strict: true, target: "es2023", typeRoots: ["node_modules/@types"], ...settings };
  const { options, errors } = ts.convertCompilerOptionsFromJson(all, project);
  const program = ts.createProgram(files, options);
  const found = program
    .getSourceFiles()
    .filter(({ fileName }) => files.includes(fileName) || fileName.includes("/@didactyl/"))
    .flatMap((file) => [...program.getSyntacticDiagnostics(file), ...program.getSemanticDiagnostics(file)]);
  const host = { getCurrentDirectory: () => project, getCanonicalFileName: String, getNewLine: () => "\n" };
  return ts.formatDiagnostics([...errors, ...program.getOptionsDiagnostics(), ...found], host);
}

beforeAll(() => installOutside(outside));
afterAll(() => rmSync(outside, { recursive: true }));

it.each(published)("$id packs cleanly, with its README and the licence", async ({ id, manifest }) => {
  const tarball = new Uint8Array(readFileSync(tarballOf(outside, manifest))).buffer;
  expect((await publint({ pack: { tarball }, level: "warning" })).messages).toEqual([]);

  const installed = join(outside, id === "daemon" ? "global/lib" : "project", "node_modules", manifest.name);
  expect(readFileSync(join(installed, "package.json"), "utf8")).not.toMatch(/"(workspace|catalog):/);
  expect(readFileSync(join(installed, "LICENSE"))).toEqual(readFileSync(join(root, "LICENSE")));
  expect(existsSync(join(installed, "README.md"))).toBe(true);
});

it.each([
  ["dist", ["@modelcontextprotocol/sdk", "undici", "ws", "zod"]],
  ["dist/page", ["@noble/curves", "preact", "zod"]],
])("the command's %s has the licences of the libraries bundled there", (folder, names) => {
  const notices = readFileSync(join(outside, "global/lib/node_modules/didactyl", folder, "third-party.txt"), "utf8");
  for (const name of names) {
    expect(notices.split("\n## ").find((notice) => notice.startsWith(`${name} `))).toMatch(/Copyright/);
  }
});

describe("the libraries", () => {
  it("have types that resolve for a bundler, without Node's", () => {
    const files = [write("entries.ts", exportingAll(entries))];
    expect(typeErrors(files, { module: "esnext", moduleResolution: "bundler", types: [] })).toBe("");
  });

  it("have types that resolve under node16, and every sample and example compiles against them", () => {
    const files = [
      write("entries.ts", exportingAll(entries)),
      write("given.d.ts", GIVEN),
      ...samples.map(({ name, code }) => write(`${name}.ts`, code)),
      ...examples.map(({ name, code }) => write(`example-${name}.ts`, code)),
    ];
    expect(typeErrors(files, { module: "node16", types: ["node"] })).toBe("");
  });

  const runnable = samples.filter(({ prints }) => prints);
  const sampleOf = ({ folder }) => runnable.find(({ page }) => page === join(folder, "README.md"));

  it("each have a README with a sample that is run", () => {
    expect(libraries.filter((library) => !sampleOf(library)).map(({ id }) => id)).toEqual([]);
  });

  it.each(runnable)("print what $name says", async ({ name, code, prints }) => {
    expect((await node(write(`${name}.js`, toJavaScript(code), projectFor(outside, code)))).stdout).toBe(prints);
  });

  it("load without their optional peers", async () => {
    const mains = libraries.map(({ manifest }) => ({ specifier: manifest.name }));
    expect((await node(write("mains.js", exportingAll(mains), plain))).stderr).toBe("");
  });

  it("add at most 60 kB gzipped to a page's first load for an assistant", async () => {
    const weight = await weightOf(plain, "createAssistant", "@didactyl/agent");
    expect(weight.first, JSON.stringify(weight)).toBeLessThanOrEqual(60_000);
    expect(weight.total, JSON.stringify(weight)).toBeLessThanOrEqual(125_000);
  });

  it("bundle for a browser with no shims, and answer without Node's globals", async () => {
    const { code, prints } = sampleOf(libraries.find(({ id }) => id === "agent"));
    const portable = entries.filter(({ specifier }) => specifier !== "@didactyl/storage/sqlite");
    const outfile = join(project, "bundle.js");
    // For this platform, esbuild fails on any import of a Node module.
    const { warnings } = await build({
      entryPoints: [write("page.ts", `${exportingAll(portable)}\n${code}`)],
      bundle: true,
      platform: "browser",
      format: "esm",
      define: { process: "undefined", Buffer: "undefined", global: "undefined", setImmediate: "undefined" },
      outfile,
    });
    expect(warnings).toEqual([]);
    expect((await node(outfile)).stdout).toBe(prints);
  });
});

describe.each(examples)("the example $name", (example) => {
  it("has under 40 lines of glue", () => {
    expect(glueOf(example.code).length).toBeLessThan(40);
  });

  it("does its job", async (context) => {
    const { default: check } = await import(join(import.meta.dirname, "examples", `${example.name}.ts`));
    await check(copyExample(outside, example), context);
  });
});

describe("the command", () => {
  const PATH = [join(outside, "global/bin"), process.env.PATH].join(delimiter);
  const inHome = (config) => ({ cwd: outside, env: { PATH, DIDACTYL_HOME: makeHome(config).folder } });

  async function readyEventOf({ stdout }) {
    for await (const line of createInterface(stdout)) if (line.includes('"event":"ready"')) return JSON.parse(line);
    throw new Error("The daemon ended before it was ready.");
  }

  it("does what its README shows", async () => {
    const [script] = blocksIn(join(root, "apps/daemon/README.md"), "sh");
    const { stdout } = await run("sh", ["-ec", script], inHome());
    expect(stdout).toMatch(/npub1[\s\S]*relay/i);
  });

  it("serves the page, and posts a note when asked by DM", async () => {
    const relay = await serveOutsideRelay();
    const { llm } = await serveModel(({ role }) =>
      role === "tool" ? { content: "Posted." } : calling("nostr_post", { kind: 1, content: "A joke" }),
    );
    const options = inHome({ llm, relays: [relay.url] });
    const daemon = spawn("didactyl", ["--log", "json"], options);
    const ended = once(daemon, "close");
    onTestFinished(() => daemon.kill() && ended);
    const ready = await readyEventOf(daemon);

    expect((await run("didactyl", ["ask", "Post a joke"], options)).stdout).toBe("Posted.\n");
    expect(await relay.find({ kinds: [1] })).toMatchObject([{ content: "A joke" }]);
    const [, script] = /<script[^>]* src="([^"]+)"/.exec(await (await fetch(ready.page)).text());
    expect((await fetch(new URL(script, ready.page))).headers.get("content-type")).toContain("javascript");
  });
});
