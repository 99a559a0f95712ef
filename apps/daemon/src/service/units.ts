export interface Service {
  name: string;
  command: string[];
  /** The PATH on which the shell tool and MCP servers find their programs. */
  path: string;
  /** Where the output goes under launchd, which keeps no log of its own. */
  logFile: string;
}

/** Quotes a word for a unit file. See systemd.syntax(7) for the quotes, and systemd.unit(5) for `%`. */
const quoted = (text: string): string => `"${text.replace(/[\\"]/g, "\\$&").replaceAll("%", "%%")}"`;

export function systemdUnit({ command, path }: Service): string {
  // systemd takes none of these characters in the program's own path, however they are quoted.
  const words = /[\\"'$]/.test(command[0] ?? "") ? ["/usr/bin/env", ...command] : command;
  return `[Unit]
Description=Didactyl, an AI agent on Nostr
StartLimitIntervalSec=0

[Service]
ExecStart=${words.map((word) => quoted(word).replaceAll("$", () => "$$")).join(" ")}
Environment=${quoted(`PATH=${path}`)}
Restart=on-failure
RestartSec=10
KillMode=mixed
TimeoutStopSec=30
UMask=0077

[Install]
WantedBy=default.target
`;
}

const string = (text: string): string =>
  `<string>${text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;")}</string>`;

export function launchdPlist({ name, command, path, logFile }: Service): string {
  return `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key>${string(name)}
  <key>ProgramArguments</key>
  <array>
    ${command.map(string).join("\n    ")}
  </array>
  <key>EnvironmentVariables</key><dict><key>PATH</key>${string(path)}</dict>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
  <key>ExitTimeOut</key><integer>30</integer>
  <key>Umask</key><integer>${0o077}</integer>
  <key>StandardOutPath</key>${string(logFile)}
  <key>StandardErrorPath</key>${string(logFile)}
</dict>
</plist>
`;
}
