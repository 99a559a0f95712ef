// Set-up and the first start of an agent that pays in sats, in a terminal that util-linux's `script` provides.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { stripVTControlCharacters } from "node:util";
import { quote } from "shell-quote";
import { expect, it, onTestFinished, vi } from "vitest";
import { serveMint } from "../../../packages/tools-cashu/test/mint.ts";
import { serveRoutstr } from "../../../packages/tools-cashu/test/routstr.ts";
import { makeHome } from "./home.ts";

const entry = fileURLToPath(new URL("../dist/didactyl.js", import.meta.url));
const hasScript = String(spawnSync("script", ["--version"]).stdout).includes("util-linux");
const [UP, ENTER] = ["\x1b[A", "\r"];

/** Runs a command at 80 by 24. `answer` waits for a text that is new since the last, and then types. */
function inTerminal(home, command, env = {}) {
  const line = `stty cols 80 rows 24; exec ${quote([process.execPath, entry, command, "--home", home.folder])}`;
  const child = spawn("script", ["-qec", line, "/dev/null"], {
    env: { PATH: process.env.PATH, TERM: "xterm", ...env },
  });
  const ended = once(child, "close");
  onTestFinished(() => child.kill() && ended);
  let [output, read] = ["", 0];
  child.stdout.on("data", (data) => (output += data));
  const screen = (from = 0) => stripVTControlCharacters(output.slice(from));
  async function answer(text, keys = "") {
    await vi.waitFor(() => expect(screen(read)).toContain(text), 20_000);
    read = output.length;
    child.stdin.write(keys);
  }
  return { screen, answer, ended };
}

it.skipIf(!hasScript)(
  "keeps a mint that only the agent knew of, shows one invoice, and says when it is paid",
  async () => {
    const [mint, theirMint] = [await serveMint(), await serveMint()];
    const provider = await serveRoutstr({ mint: theirMint });
    const home = makeHome();
    await home.run(["ask", `/providers use ${(await serveRoutstr({ mint })).url} small`]);

    const init = inTerminal(home, "init");
    await init.answer("No account: pay in sats", UP + ENTER);
    await init.answer("Look for announced providers", "n");
    await init.answer("provider's address", provider.url + ENTER);
    await init.answer("small: 150 sats in", ENTER);
    await init.answer("Use 127.0.0.1", ENTER);
    await init.answer("Your npub", ENTER);
    await init.answer("Join public relays", "n");
    await init.answer("search the web", UP + ENTER);
    await init.ended;
    expect(JSON.parse(home.read("config.json")).wallet.mints).toEqual([mint.url, theirMint.url]);

    const start = inTerminal(home, "start");
    await start.answer("rows tall");
    const invoices = start.screen().match(/lnbc\w+/g);
    expect(invoices).toHaveLength(1);
    [mint, theirMint].find(({ quotes }) => quotes.size > 0).receive(invoices[0]);
    await start.answer("Paid. Its wallet holds 1000 sats", "\x03");
    await start.ended;
    expect(start.screen()).not.toContain("cashu_wallet");
  },
  90_000,
);

it.skipIf(!hasScript)("does not pay in sats while the environment holds an API key", async () => {
  const init = inTerminal(makeHome(), "init", { DIDACTYL_LLM_API_KEY: "sk-for-another-server" });
  await init.answer("No account: pay in sats", UP + ENTER);
  await init.answer("Unset it first");
  expect(init.screen()).not.toContain("announced providers");
});
