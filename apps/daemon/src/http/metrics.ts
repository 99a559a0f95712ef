import type { Agent, AgentStatus } from "@didactyl/agent";

type Labels = Record<string, string>;
type Sample = [labels: Labels, value: number, suffix?: string];

const BUCKET_SECONDS = [0.1, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300];
/** The most label combinations that one counter keeps. Further ones are counted as "other". */
const MAX_SERIES = 200;
/** Bounds the start times kept, since a run that another runtime takes over never ends here. */
const MAX_TIMED_RUNS = 2000;

export interface Metrics {
  /** Call it before the agent starts, so that its backlog is counted. */
  watch(agent: Agent): void;
  /** Prometheus's text format, version 0.0.4. */
  render(): string;
}

function family(name: string, type: string, help: string, samples: Sample[]): string {
  const escaped = (value: string): string => value.replace(/[\\"]/g, "\\$&").replaceAll("\n", "\\n");
  const lines = samples.map(([labels, value, suffix = ""]) => {
    const pairs = Object.entries(labels).map(([label, text]) => `${label}="${escaped(text)}"`);
    return `${name}${suffix}${pairs.length ? `{${pairs.join(",")}}` : ""} ${value}\n`;
  });
  return `# HELP ${name} ${help}\n# TYPE ${name} ${type}\n${lines.join("")}`;
}

/** `known` series start at zero, so that Prometheus sees their first increase. */
function counter(name: string, help: string, known: Labels[] = []): { add(labels: Labels): void; render(): string } {
  const series = new Map(known.map((labels): [string, Sample] => [JSON.stringify(labels), [labels, 0]]));
  return {
    add(given) {
      const fits = series.size < MAX_SERIES || series.has(JSON.stringify(given));
      const labels = fits ? given : Object.fromEntries(Object.keys(given).map((label) => [label, "other"]));
      const key = JSON.stringify(labels);
      series.set(key, [labels, (series.get(key)?.[1] ?? 0) + 1]);
    },
    render: () => family(`didactyl_${name}_total`, "counter", help, [...series.values()]),
  };
}

function histogram(name: string, help: string): { add(seconds: number): void; render(): string } {
  const buckets = [...BUCKET_SECONDS, Infinity].map((bound) => ({ bound, count: 0 }));
  let sum = 0;
  return {
    add(seconds) {
      sum += seconds;
      for (const bucket of buckets) if (seconds <= bucket.bound) bucket.count++;
    },
    render: () =>
      family(`didactyl_${name}_seconds`, "histogram", help, [
        ...buckets.map(
          ({ bound, count }): Sample => [{ le: bound < Infinity ? `${bound}` : "+Inf" }, count, "_bucket"],
        ),
        [{}, sum, "_sum"],
        [{}, buckets.at(-1)?.count ?? 0, "_count"],
      ]),
  };
}

function gauges({ role, relays, storageError, runs, unsent, approvals, usage: [today] }: AgentStatus): string[] {
  const gauge = (name: string, help: string, value: number | Sample[]): string =>
    family(`didactyl_${name}`, "gauge", help, typeof value === "number" ? [[{}, value]] : value);
  const connected = relays.map(({ url, state }): Sample => [{ relay: url }, Number(state === "connected")]);
  const withholding = relays.map(({ url, withholdsDms }): Sample => [{ relay: url }, Number(Boolean(withholdsDms))]);
  return [
    gauge("active", "1 if this runtime is the active one.", Number(role === "active")),
    gauge("relay_connected", "1 if the relay is connected.", connected),
    gauge("relay_withholds_dms", "1 if the relay refuses to hand out DMs.", withholding),
    gauge("storage_failing", "1 while local writes fail.", Number(Boolean(storageError))),
    gauge("runs", "Runs that are queued or under way.", runs),
    gauge("unsent_events", "Events that no relay has taken yet.", unsent),
    gauge("open_approvals", "Questions that wait for the admin.", approvals.length),
    gauge("today_model_requests", "Model requests today.", today?.requests ?? 0),
    gauge("today_tokens", "Tokens today.", [
      [{ direction: "input" }, today?.input ?? 0],
      [{ direction: "output" }, today?.output ?? 0],
    ]),
    gauge("today_cached_tokens", "Input tokens today that the provider read from its cache.", today?.cached ?? 0),
    gauge("today_usd", "Dollars that today's requests cost, where the price is known.", today?.usd ?? 0),
    gauge("today_sats", "Sats spent today.", today?.sats ?? 0),
    gauge("today_thinking_sats", "Sats spent today on model credit.", today?.thinkingSats ?? 0),
  ];
}

/** `started` gives the agent while it runs. */
export function collectMetrics(started: () => Agent | undefined): Metrics {
  const each = (label: string, values: string[]): Labels[] => values.map((value) => ({ [label]: value }));
  const statuses = each("status", ["answered", "asking", "limit", "stopped", "failed"]);
  const messages = counter("messages", "Messages admitted.", each("via", ["nip04", "nip17"]));
  const firings = counter("firings", "Triggers that fired, DMs and chains aside.");
  const outcomes = counter("outcomes", "Answers and approval questions.", statuses);
  const calls = counter("tool_calls", "Tool calls that have ended.");
  const warnings = counter("warnings", "Warnings from the agent.");
  const durations = histogram("run_duration", "From a message or firing to its answer or approval question.");
  const began = new Map<string, number>();
  let tools: Set<string> | undefined;

  function begin(run: string): void {
    const [oldest] = began.keys();
    if (oldest && began.size >= MAX_TIMED_RUNS) began.delete(oldest);
    began.set(run, performance.now());
  }

  return {
    watch(agent) {
      agent.on("message", ({ run, via }) => {
        messages.add({ via });
        begin(run);
      });
      agent.on("firing", ({ run, trigger }) => {
        firings.add({ trigger });
        begin(run);
      });
      agent.on("outcome", ({ run, status }) => {
        outcomes.add({ status });
        const start = began.get(run);
        if (start !== undefined) durations.add((performance.now() - start) / 1000);
        began.delete(run);
      });
      agent.on("result", ({ tool, success }) => {
        // A model can make up any name.
        if (started()) tools ??= new Set(agent.tools().flatMap(({ name, aliases }) => [name, ...aliases]));
        calls.add({ tool: tools?.has(tool) ? tool : "unknown", result: success ? "ok" : "failed" });
      });
      agent.on("warning", ({ code }) => warnings.add({ code }));
    },
    render() {
      const status = started()?.status();
      return [
        ...[messages, firings, outcomes, calls, warnings, durations].map(({ render }) => render()),
        ...(status ? gauges(status) : []),
        family("process_resident_memory_bytes", "gauge", "Resident memory.", [[{}, process.memoryUsage.rss()]]),
        family("process_start_time_seconds", "gauge", "When the daemon started.", [
          [{}, performance.timeOrigin / 1000],
        ]),
      ].join("");
    },
  };
}
