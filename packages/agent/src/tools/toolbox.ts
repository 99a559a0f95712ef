import { checkArguments, createToolRegistry, type Registry, type Tool, type ToolSet } from "@didactyl/core";
import { keyedQueue } from "@didactyl/util";
import type { AgentOptions, ToolPack } from "../agent.ts";
import type { Emit } from "../events.ts";

/** An agent's tools, and the packs that they came in. */
export interface Toolbox {
  registry: Registry;
  /** It grows as the parts that are on demand load. */
  packs: ToolSet[];
  /** One line for each group. */
  groups: Map<string, string>;
  /** How to set up each group or tool that is not ready for use, by its name. */
  notSetUp(): Map<string, string>;
  /** A call's checked arguments, once the packs have prepared them, as by putting ids in place of handles. */
  argumentsOf(tool: Tool, json: string): Promise<unknown>;
  /** How many of the tools a request carries. */
  offer: NonNullable<AgentOptions["offer"]>;
  /** Whether the tools that load on demand are in the registry. */
  isLoaded(): boolean;
  /** Loads those. After a failure, the next call tries again. */
  load(): Promise<void>;
}

/** `open` hands a pack its host. `builtIn` gives the agent's own tools, which come first. */
export async function openToolbox(
  { tools = [], offer = "core" }: Pick<AgentOptions, "tools" | "offer">,
  emit: Emit,
  open: (pack: ToolPack) => ToolSet | Promise<ToolSet>,
  builtIn?: (toolbox: Pick<Toolbox, "registry" | "notSetUp">) => ToolSet,
): Promise<Toolbox> {
  const registry = createToolRegistry();
  const packs: ToolSet[] = [];
  const groups = new Map<string, string>();
  const onDemand: NonNullable<ToolSet["onDemand"]>[] = [];
  const queue = keyedQueue();
  const notSetUp = (): Map<string, string> => new Map(packs.flatMap((pack) => Object.entries(pack.notSetUp?.() ?? {})));

  function add(pack: ToolSet): void {
    registry.add(pack.tools);
    packs.push(pack);
    pack.later?.(registry.add);
    if (pack.onDemand) onDemand.push(pack.onDemand);
    for (const [name, line] of Object.entries(pack.groups ?? {}))
      groups.set(name, [groups.get(name), line].filter(Boolean).join(", "));
  }

  function argumentsOf(tool: Tool, json: string): Promise<unknown> {
    async function prepareArguments(given: unknown): Promise<unknown> {
      let value = given;
      for (const each of [...packs, tool]) if (each.prepareArguments) value = await each.prepareArguments(value);
      return value;
    }
    return checkArguments({ name: tool.name, input: tool.input, prepareArguments }, json);
  }

  async function loadAll(): Promise<void> {
    for (let next = onDemand[0]; next; next = onDemand[0]) {
      add(await next());
      onDemand.shift();
    }
  }

  if (offer !== "none") {
    if (builtIn) add(builtIn({ registry, notSetUp }));
    const given: ToolSet[] = await Promise.all(
      tools.map((each) => (typeof each === "function" ? open(each) : { tools: [each] })),
    );
    // Our own tools wait only if the app's do, so that `tools()` is otherwise whole from the start.
    if (!given.some((pack) => pack.onDemand)) await loadAll();
    given.forEach(add);
  }
  const isLoaded = (): boolean => onDemand.length === 0;
  async function load(): Promise<void> {
    if (!isLoaded()) await queue.run("", loadAll).then(() => emit("change", { what: "skills" }));
  }
  return { registry, packs, groups, notSetUp, argumentsOf, offer, isLoaded, load };
}
