import { existsSync, mkdirSync, realpathSync } from "node:fs";
import { defineTool, type Tool } from "@didactyl/core";
import { DidactylError, messageOf } from "@didactyl/util";
import * as z from "zod";
import { allowedArguments } from "./shell-allowlist.ts";
import { type Argv, type Finished, runBounded } from "./shell-process.ts";
import { type Sandbox, sandboxed, sandboxFault } from "./shell-sandbox.ts";

export interface ShellOptions {
  timeoutSeconds: number;
  maxOutputBytes: number;
  /** Made if it is absent. */
  workingDirectory: string;
  /** Programs, or the first words of commands. If empty, any command line goes to the shell. */
  allowlist: string[];
  sandbox: "auto" | "required" | "off";
  /** Whether the sandbox lets commands reach the network. */
  network: boolean;
  /** The agent's home, which the sandbox hides. */
  home: string;
  /** Further files and folders to hide. */
  hidden?: string[];
}

const MAX_COMMAND_LENGTH = 32_000;
/**
 * The tool's time limit is this much longer than the command's, so that a timed-out command still returns its output.
 */
const GRACE_MS = 5000;
/** Timers overflow past 24.8 days. */
const MAX_TIMEOUT_MS = 2 ** 31 - 1 - GRACE_MS;
/** In a background job, unless the configured limit is longer. */
const JOB_SECONDS = 1800;
const EXPOSURE = "Commands can read the agent's key and config, change your files and reach the network.";

const input = z.object({
  command: z
    .string()
    .max(MAX_COMMAND_LENGTH)
    .refine((command) => command.trim() !== "" && !command.includes("\0"), "must not be blank or hold a NUL"),
});

/** Makes `local_shell_exec`. The warning, if there is one, is for the owner to see at start. */
export async function shellTool(options: ShellOptions): Promise<{ tool: Tool; warning?: string }> {
  const { allowlist, network, timeoutSeconds } = options;
  const workingDirectory = prepareFolder(options.workingDirectory);
  const hidden = [options.home, ...(options.hidden ?? [])];
  // A symbolic link and its target are both hidden, so that replacing the link uncovers nothing.
  const realHidden = hidden.filter(existsSync).map((path) => realpathSync(path));
  if (options.sandbox !== "off" && realHidden.includes(workingDirectory)) {
    throw new DidactylError(
      "bad_config",
      `tools.shell.working_directory is ${workingDirectory}, which holds the agent's secrets. Choose a folder inside it or elsewhere.`,
    );
  }
  const sandbox: Sandbox = { workingDirectory, network, hidden: [...hidden, ...realHidden] };
  const fault = options.sandbox === "off" ? 'tools.shell.sandbox is "off"' : await sandboxFault(sandbox);
  const refusal =
    fault && options.sandbox === "required"
      ? `The shell runs nothing: tools.shell.sandbox is "required", but ${fault}. Install or repair bubblewrap, then restart.`
      : undefined;
  const online = network || fault !== undefined;
  const jobSeconds = Math.max(timeoutSeconds, JOB_SECONDS);
  const inMs = (seconds: number): number => Math.min(seconds * 1000, MAX_TIMEOUT_MS);

  const tool = defineTool({
    name: "local_shell_exec",
    description: [
      allowlist.length > 0
        ? `Run one program, without a shell (no pipes, variables or wildcards). Allowed: ${allowlist.join(", ")}.`
        : "Run a command line with sh on the agent's machine.",
      `It is stopped after ${timeoutSeconds} s (${jobSeconds} in a job), with all that it started.`,
      ...(fault ? [] : ["Only writes to the working directory last."]),
      ...(online ? [] : ["No network."]),
    ].join(" "),
    input,
    group: "local",
    core: true,
    effect: () => ({ effect: "control", allowable: true }),
    describe: () => ({ summary: "run this command on my machine", arguments: { command: "Command" } }),
    reads: online ? ["private", "foreign"] : ["private"],
    timeoutMs: inMs(jobSeconds) + GRACE_MS,
    async run({ command }, call) {
      if (refusal) throw new DidactylError("no_sandbox", refusal);
      const argv: Argv = allowlist.length > 0 ? allowedArguments(command, allowlist) : ["/bin/sh", "-c", command];
      const { maxOutputBytes } = options;
      const { signal, isBackground: outlastsOutput } = call;
      const seconds = call.isBackground ? jobSeconds : timeoutSeconds;
      const bounds = { cwd: workingDirectory, timeoutMs: inMs(seconds), maxOutputBytes, signal, outlastsOutput };
      const finished = await runBounded(fault ? argv : sandboxed(argv, sandbox), bounds).catch((error: unknown) => {
        call.signal.throwIfAborted();
        const advice = `Check that ${argv[0]} is installed and that ${workingDirectory} exists.`;
        throw new DidactylError("command_failed", `The command did not start (${messageOf(error)}). ${advice}`);
      });
      return resultOf(finished, seconds, maxOutputBytes);
    },
  });
  return { tool, warning: refusal ?? (fault && `The shell has no sandbox: ${fault}. ${EXPOSURE}`) };
}

function prepareFolder(path: string): string {
  try {
    mkdirSync(path, { recursive: true, mode: 0o700 });
    return realpathSync(path);
  } catch (error) {
    throw new DidactylError(
      "bad_config",
      `Set tools.shell.working_directory to a folder that you may use (${messageOf(error)}).`,
    );
  }
}

/** The output comes last, so that a result which is cut keeps its explanation. */
function resultOf({ output, status, limit }: Finished, seconds: number, bytes: number): object {
  const failure = (error: string): object => ({ success: false, error, output });
  if (limit === "time") return failure(`The command timed out after ${seconds} s and was killed.`);
  if (limit === "output") return failure(`The output was cut at ${bytes} bytes and the command stopped. Ask for less.`);
  if (typeof status === "string") return failure(`The command was ended by ${status}.`);
  return { exit_code: status, output };
}
