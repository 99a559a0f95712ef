import type { ToolInfo } from "@didactyl/agent";
import { expect, test } from "vitest";
import { world } from "../../../packages/agent/test/world.ts";
import { browserTools } from "../../browser/src/runtime/tools/pack.ts";
import { PROBES, stage } from "./trust/stage.ts";

const STAND_INS = [PROBES.foreign.name, PROBES.private.name, "pay"];

const INTRODUCTION = `# Tools

This page is generated from the registry. To refresh it, run \`npm test -- tool-reference --update\`.

A result is \`{"success": true, …}\` or \`{"success": false, "error": "…"}\`. The admin can run any tool as
\`/TOOL {json}\`. A request carries the most used tools and an index of the groups, which \`tool_list\` loads; with
\`tools.offer: "all"\` it carries every tool. [Security](security.md) explains effects and labels. "May read" is the most
that a result can hold. [MCP servers](mcp.md) add tools of their own.

The index leaves out a group that is not set up, such as the wallet with no mint, and \`tool_list\` says how to set it up.
Two more tools are offered only when a thread needs them: \`result_read {id, offset?}\` for
[long results](models.md#long-results), and \`show_hidden\` for [the clean view](security.md#the-clean-view).`;

const code = (text: string) => `\`${text}\``;
const prose = (text: string) => text.replace(/[\\`*_[\]<]/g, "\\$&").replace(/\s+/g, " ");

function typeOf(schema): string {
  if (schema.enum) return schema.enum.map((value) => code(String(value))).join(", ");
  if (schema.anyOf) return [...new Set(schema.anyOf.map(typeOf))].join(" or ");
  return schema.type === "array" ? "list" : (schema.type ?? "any");
}

function entry({ name, description, parameters, effect, reads, aliases }: ToolInfo): string {
  const facts = [
    `Effect: ${effect === "varies" ? "depends on the arguments" : code(effect)}.`,
    reads.length > 0 && `May read: ${reads.toSorted().join(", ")}.`,
    aliases.length > 0 && `Also called ${aliases.map(code).join(", ")}.`,
  ];
  const fields = Object.entries(parameters.properties).map(([field, schema]) => {
    const need = parameters.required?.includes(field) ? ", required" : "";
    return `- ${code(field)} (${typeOf(schema)}${need})${schema.description ? `: ${prose(schema.description)}` : ""}`;
  });
  return [`### ${code(name)}`, prose(description), facts.filter(Boolean).join(" "), fields.join("\n")]
    .filter(Boolean)
    .join("\n\n");
}

test("docs/tools.md describes the tools that the apps register", async () => {
  const inDaemon = (await stage()).w.agent.tools().filter(({ name }) => !STAND_INS.includes(name));
  const page = await world().start({ tools: [browserTools({}, undefined)] });
  const tools = [...inDaemon, ...page.tools().filter(({ group }) => group === "browser")];
  const groups = [...new Set(tools.map(({ group = "always offered" }) => group))];
  const sections = groups.flatMap((name) => [
    `## ${name === "always offered" ? "Always offered" : `Group ${code(name)}`}`,
    ...tools.filter(({ group = "always offered" }) => group === name).map(entry),
  ]);
  await expect(`${[INTRODUCTION, ...sections].join("\n\n")}\n`).toMatchFileSnapshot("../../../docs/tools.md");
});
