// The programs in examples/, used as a developer would who has installed the tarballs and copied one.
// `examples/NAME.ts` has its check in `.ci/checks/examples/NAME.ts`: a default export that is given what `copyExample` returns.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { isBuiltin } from "node:module";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { build } from "esbuild";
import ts from "typescript";
import { onTestFinished } from "vitest";
import { serveModel } from "../../apps/daemon/test/model.ts";
import { serveOutsideRelay } from "../../apps/daemon/test/outside-relay.ts";
import { projectsIn, run } from "./outside.ts";
import { packageOf, root } from "./workspace.ts";

export const examples = readdirSync(join(root, "examples"))
  .filter((file) => file.endsWith(".ts"))
  .map((file) => ({ name: file.slice(0, -3), code: readFileSync(join(root, "examples", file), "utf8") }));

/** Its lines, apart from blank ones, comments and imports. */
export const glueOf = (code) =>
  code
    .replace(/^import\s[^;]*;|^\s*\/\*[\s\S]*?\*\/|^\s*\/\/.*/gm, "")
    .split("\n")
    .filter((line) => line.trim());

export const toJavaScript = (code) =>
  ts.transpileModule(code, { compilerOptions: { target: "es2023", module: "preserve" } }).outputText;

/** The project without optional peers, unless `code` imports a package that only the other one has. */
export function projectFor(outside, code) {
  const { plain, withPeers } = projectsIn(outside);
  const isThere = ({ fileName }) => isBuiltin(fileName) || existsSync(join(plain, "node_modules", packageOf(fileName)));
  return ts.preProcessFile(code).importedFiles.every(isThere) ? plain : withPeers;
}

/** Copies an example into a project. All that its methods start ends with the test. */
export function copyExample(outside, { name, code }) {
  const cwd = projectFor(outside, code);
  const file = join(cwd, `example-${name}.js`);
  writeFileSync(file, toJavaScript(code));

  async function bundle() {
    const options = { bundle: true, minify: true, platform: "browser", format: "esm", write: false };
    return (await build({ entryPoints: [file], ...options })).outputFiles[0].text;
  }

  return {
    /** A relay and a model on loopback, and the variables that name them. `reply` is that of `serveModel`. */
    async serve(reply) {
      const relay = await serveOutsideRelay();
      const { llm, requests } = await serveModel(reply, { cors: true });
      const env = { RELAYS: relay.url, BASE_URL: llm.base_url, MODEL: llm.model, API_KEY: llm.api_key };
      return { relay, llm, requests, env };
    },

    /** Runs it to its end, for `stdout` and `stderr`. */
    run: (env, ...args) => run(process.execPath, [file, ...args], { cwd, env }),

    /** Starts one that keeps running, and resolves with its process once it has printed a line that matches. */
    async start(env, ready = /./) {
      const child = spawn(process.execPath, [file], { cwd, env, stdio: ["pipe", "pipe", "inherit"] });
      const ended = once(child, "close");
      onTestFinished(() => child.kill() && ended);
      for await (const line of createInterface(child.stdout)) if (ready.test(line)) return child;
      throw new Error(`${name} ended before it printed ${ready}.`);
    },

    /** Its minified code for a browser. */
    bundle,

    /** The URL of a page on loopback: `examples/NAME.html` unless given. Any script that it loads is the bundle. */
    async servePage(html = readFileSync(join(root, "examples", `${name}.html`), "utf8")) {
      const script = await bundle();
      const server = createServer(({ url }, response) => {
        const isScript = /\.[jt]s$/.test(url);
        response.writeHead(200, { "content-type": `text/${isScript ? "javascript" : "html"}; charset=utf-8` });
        response.end(isScript ? script : html);
      });
      await once(server.listen(0, "127.0.0.1"), "listening");
      onTestFinished(() => server.close().closeAllConnections());
      return `http://127.0.0.1:${server.address().port}/`;
    },
  };
}
