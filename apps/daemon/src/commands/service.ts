import { homedir } from "node:os";
import { delimiter, dirname, isAbsolute, join } from "node:path";
import { fileURLToPath } from "node:url";
import { DidactylError } from "@didactyl/util";
import { quote } from "shell-quote";
import { makePrivateFolder, readText, writePrivate } from "../home/files.ts";
import { type HomeFlags, locateHome } from "../home/home.ts";
import { launchdPlist, type Service, systemdUnit } from "../service/units.ts";
import { tell } from "../terminal/text.ts";

interface ServiceFlags extends HomeFlags {
  format?: keyof typeof MANAGERS;
  name: string;
  install?: boolean;
  force?: boolean;
}

const MANAGERS = {
  systemd: {
    render: systemdUnit,
    file: (name: string): string =>
      join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "systemd", "user", `${name}.service`),
    steps: ({ name }: Service): string[] => [
      "systemctl --user daemon-reload",
      `systemctl --user enable --now ${name}`,
      "loginctl enable-linger   # keeps it running while you are logged out",
      `journalctl --user -u ${name} -f`,
    ],
  },
  launchd: {
    render: launchdPlist,
    file: (name: string): string => join(homedir(), "Library", "LaunchAgents", `${name}.plist`),
    steps: ({ logFile }: Service, file: string): string[] => [
      `launchctl bootstrap gui/$(id -u) ${quote([file])}`,
      quote(["tail", "-f", logFile]),
    ],
  },
};

/** The user's PATH, without what npm adds for the length of a script. */
function lastingPath(): string {
  const folders = [dirname(process.execPath), ...(process.env.PATH ?? "").split(delimiter)];
  const lasting = folders.filter((folder) => isAbsolute(folder) && !folder.includes("node_modules"));
  return [...new Set(lasting)].join(delimiter);
}

export function service(flags: ServiceFlags): void {
  const { name, format = process.platform === "darwin" ? "launchd" : "systemd" } = flags;
  if (process.platform === "win32")
    throw new DidactylError("no_service", 'Windows has neither systemd nor launchd. Run "start" from Task Scheduler.');
  if (!/^\w[\w.-]{0,99}$/.test(name))
    throw new DidactylError("bad_flag", "--name: Use letters, digits, dots and dashes, as in didactyl-work.");
  const home = locateHome(flags);
  // The built entry beside this chunk. `npm start` runs a script that would install and build at a restart.
  const program = [process.execPath, fileURLToPath(new URL("didactyl.js", import.meta.url))];
  const config = home.configRequired ? ["--config", home.configFile] : [];
  const unit: Service = {
    name,
    // The JSON log holds no link to the page, which is a secret.
    command: [...program, "start", "--log", "json", "--home", home.folder, ...config],
    path: lastingPath(),
    logFile: join(home.folder, "didactyl.log"),
  };
  if ([...unit.command, unit.path].some((text) => /\p{Cc}/u.test(text)))
    throw new DidactylError("bad_path", "A path holds a line break or another control character. Rename it.");

  const { render, file: fileFor, steps } = MANAGERS[format];
  const [text, file] = [render(unit), fileFor(name)];
  const variables = Object.keys(process.env).filter((key) => /^DIDACTYL_(NSEC|ADMIN|RELAYS|LLM_)/.test(key));
  if (variables.length) {
    const keyless = variables.includes("DIDACTYL_NSEC") ? ' Put the key in the home with "restore".' : "";
    tell(`The service will not see ${variables.join(", ")}. Put settings in ${home.configFile}.${keyless}`);
  }
  if (!flags.install) {
    process.stdout.write(text);
    tell(`With --install, this is written to ${file}.`);
    return;
  }
  if ((readText(file) ?? text) !== text && !flags.force)
    throw new DidactylError("bad_file", `${file} exists and differs. Add --force to replace it, or give a --name.`);
  makePrivateFolder(home.folder);
  writePrivate(file, text);
  tell([`Wrote ${file}. To start it and follow its log:`, ...steps(unit, file)].join("\n  "));
}
