import type { Agent, AgentStatus } from "@didactyl/agent";
import { paint, printable } from "./terminal/text.ts";

export type LogFormat = "pretty" | "json";
type Fields = Record<string, unknown>;

export interface Log {
  /** `message` is for people. JSON logs carry the fields too. */
  info(event: string, message: string, fields?: Fields): void;
  warn(code: string, message: string): void;
  /** Keeps this text out of all later lines. */
  hide(secrets: string[]): void;
}

const PRETTY_LENGTH = 240;
const JSON_LENGTH = 2000;
/** Shorter "keys" are placeholders for local servers, such as "ollama", and hiding them would garble the log. */
export const SHORTEST_SECRET = 8;
/** Whoever reads a Cashu token can spend it. A pasted one may be wrapped, also inside JSON. */
const CASHU_TOKEN = /cashu[AB][\w+/=-]{16,}(?:(?:\s|\\[rn])+[\w+/=-]{16,})*/g;

export function createLog(format: LogFormat, print: (line: string) => void): Log {
  const secrets: string[] = [];

  // Secrets go before the cut, which could otherwise leave half of one.
  function clean(text: string, length: number): string {
    const safe = secrets
      .reduce((rest, secret) => rest.replaceAll(secret, "[secret]"), printable(text))
      .replace(CASHU_TOKEN, "[Cashu token]");
    return safe.length > length ? `${safe.slice(0, length)}…` : safe;
  }

  function write(event: string, message: string, fields?: Fields): void {
    const now = new Date();
    if (format === "json") {
      const entry = { time: now.toISOString(), event, message, ...fields };
      print(JSON.stringify(entry, (_, value) => (typeof value === "string" ? clean(value, JSON_LENGTH) : value)));
      return;
    }
    const warning = event === "warning";
    const line = clean(message, warning ? JSON_LENGTH : PRETTY_LENGTH).replace(/\s+/g, " ");
    const time = paint("dim", now.toTimeString().slice(0, 8));
    print(`${time} ${paint(warning ? "yellow" : "dim", event.padEnd(7))} ${line}`);
  }

  return {
    info: write,
    warn: (code, message) => write("warning", message, { code }),
    hide: (more) => void secrets.push(...more.filter((secret) => secret.length >= SHORTEST_SECRET)),
  };
}

export function logRole({ role, activeElsewhere }: Pick<AgentStatus, "role" | "activeElsewhere">, log: Log): void {
  const standby = `Standing by: another runtime of this key (${activeElsewhere}) is active. This one takes over when it stops.`;
  if (role === "active") log.info("role", "This runtime is now the active one.", { role });
  else if (activeElsewhere) log.info("role", standby, { role });
}

/** The terminal and the page ask these of the wallet unprompted, some every few seconds, and show the answers themselves. */
const WALLET_LOOK = /^\/(?:cashu_wallet_(?:balance|history|mint_check) |wallet topup$)/;

/**
 * Logs what the agent does. Messages from `shownElsewhere`, and their answers, are left to the chat. Looks at the wallet
 * are then left out too, as they would scroll an invoice's code away.
 */
export function logAgent(agent: Agent, log: Log, shownElsewhere?: string): void {
  const chatRuns = new Set<string>();
  const looks = new Set<string>();
  const relayStates = new Map<string, string>();
  agent.on("message", ({ text, ...fields }) => {
    if (fields.from === shownElsewhere) chatRuns.add(fields.run);
    else if (shownElsewhere && fields.via === "api" && WALLET_LOOK.test(text)) looks.add(fields.run);
    else log.info("message", text, fields);
  });
  agent.on("firing", (firing) => log.info("firing", `${firing.skill} by ${firing.trigger}`, { ...firing }));
  agent.on("call", (call) => looks.has(call.run) || log.info("call", `${call.tool} ${call.arguments}`, { ...call }));
  agent.on("result", ({ result, ...fields }) => {
    if (looks.has(fields.run)) return;
    log.info(
      "result",
      `${fields.tool} ${fields.success ? "ok" : "failed"} in ${Math.round(fields.ms)} ms: ${result}`,
      fields,
    );
  });
  agent.on("outcome", ({ run, conversation, status, text, steered = [] }) => {
    if (looks.delete(run)) return;
    if (!chatRuns.has(run)) log.info("answer", text, { run, conversation, status });
    if (status !== "asking") for (const id of [...steered, run]) chatRuns.delete(id);
  });
  agent.on("relay", ({ url, state, reason }) => {
    // A dead relay is retried for ever, and is worth one line.
    if (state === "connecting" || relayStates.get(url) === state) return;
    relayStates.set(url, state);
    log.info("relay", `${url} is ${state}${state === "down" && reason ? `: ${reason}` : ""}`, { url, state });
  });
  agent.on("warning", ({ code, message }) => log.warn(code, message));
}
