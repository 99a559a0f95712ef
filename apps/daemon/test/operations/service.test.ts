import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { expect, it } from "vitest";
import { launchdPlist, systemdUnit } from "../../src/service/units.ts";
import { makeHome } from "../home.ts";

it("quotes odd paths for systemd and launchd", () => {
  const service = { name: "a", command: ["/o'dd/node", '/a "b" \\ 5% $HOME <&>'], path: "/$x%", logFile: "/log" };
  expect(systemdUnit(service)).toContain(
    String.raw`ExecStart="/usr/bin/env" "/o'dd/node" "/a \"b\" \\ 5%% $$HOME <&>"${"\n"}Environment="PATH=/$x%%"`,
  );
  expect(launchdPlist(service)).toContain('<string>/a "b" \\ 5% $HOME &lt;&amp;&gt;</string>');
});

it("installs a unit without secrets, and keeps one that was edited", async () => {
  const home = makeHome();
  const env = { XDG_CONFIG_HOME: home.folder, DIDACTYL_LLM_API_KEY: "sk-very-secret" };
  const install = (...flags) => home.run(["service", "--format", "systemd", "--install", ...flags], env);
  const unit = "systemd/user/didactyl.service";
  expect((await install()).stderr).toMatch(/will not see DIDACTYL_LLM_API_KEY.*enable --now didactyl/s);
  expect(home.read(unit)).toContain(`didactyl.js" "start" "--log" "json" "--home" "${home.folder}"`);
  expect(home.read(unit)).not.toContain("very-secret");
  writeFileSync(home.path(unit), "edited");
  const refusals = await Promise.all([install(), install("--name", "../x"), install("--config", "a\nb")]);
  expect(refusals.map(({ stderr }) => stderr).join()).toMatch(/--force.*--name: Use.*line break/s);
  expect(home.read(unit)).toBe("edited");
}, 60_000);

it("names the built program when a script started it, as under npm start", () => {
  const home = makeHome();
  const built = new URL("../../dist/didactyl.js", import.meta.url);
  writeFileSync(home.path("starter.mjs"), `await import("${built}");`);
  const args = [home.path("starter.mjs"), "service", "--format", "systemd", "--home", home.folder];
  expect(execFileSync(process.execPath, args, { encoding: "utf8", stdio: "pipe" })).toContain(
    'dist/didactyl.js" "start"',
  );
});

it("ends each command's help with examples", async () => {
  const home = makeHome();
  const { stdout } = await home.run(["--help"]);
  expect(stdout).toMatch(/Examples:.*DIDACTYL_LLM_API_KEY/s);
  expect((await home.run(["skill", "import", "--help"])).stdout).toContain("Examples:\n  didactyl skill import ");
}, 60_000);
