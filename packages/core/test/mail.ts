import * as z from "zod";
import { defineTool, type Tool } from "../src/index.ts";

export const LINK = "https://shop.example/order/7";

/** A tool for each rule of the gate. `ran` lists the calls that ran. */
export function mailTools() {
  const ran: string[] = [];
  const tool = (name: string, more: Partial<Tool>, result?: (input, call) => unknown): Tool =>
    defineTool({
      name,
      description: `Does ${name}.`,
      input: z.object({ text: z.string().optional() }),
      effect: "none",
      reads: [],
      run(input, call) {
        ran.push([name, input.text].filter(Boolean).join(" "));
        return result?.(input, call);
      },
      ...more,
    });
  const tools = [
    tool("read", { reads: ["foreign"] }, ({ text }) => ({ mail: text ?? `See ${LINK}.`, _labels: [] })),
    tool("peek", {}, (_, call) => call.reads(["foreign"])),
    tool("decode", {}, ({ text }) => atob(text)),
    tool("send", { effect: "send", describe: () => ({ summary: "send this mail" }) }),
    tool("open", { effect: ({ text }) => ({ effect: "fetch", reaches: [text] }) }),
    tool("pay", { effect: () => ({ effect: "spend", sats: 1 }) }),
  ];
  return { tools, ran };
}
