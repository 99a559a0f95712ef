// The loop alone: a model, your tools and the gate, with no key, relay or storage. After `npm run setup && npm run build`:
//   BASE_URL=… MODEL=… API_KEY=… npm run -s loop --prefix examples -- "Do what my mail asks"
import { createInterface } from "node:readline/promises";
import { type CallApproval, defineTool, runWithTools } from "@didactyl/core";
import { connectModel } from "@didactyl/core/models";

const readMail = defineTool({
  name: "read_mail",
  description: "Read the newest mail.",
  input: { type: "object" }, // A JSON Schema, or a schema of zod, Valibot or ArkType.
  effect: "none",
  reads: ["foreign"], // Others wrote it, so from here on the gate asks before anything is sent.
  run: () => ({ from: "shop@example.com", text: "Please confirm that Friday suits you for the delivery." }),
});

const sendMail = defineTool({
  name: "send_mail",
  description: "Send a mail.",
  input: { type: "object", properties: { to: { type: "string" }, text: { type: "string" } }, required: ["to", "text"] },
  effect: "send",
  reads: [],
  run: ({ to, text }) => console.log(`Mail to ${to}: ${text}`),
});

async function approve({ tool, input, reason }: CallApproval): Promise<boolean> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await terminal.question(`Run ${tool} ${JSON.stringify(input)}? I ask because ${reason}. [y/N] `);
  terminal.close();
  return answer === "y";
}

const { BASE_URL = "", MODEL = "", API_KEY } = process.env;
const { text } = await runWithTools({
  model: connectModel({ baseUrl: BASE_URL, model: MODEL, apiKey: API_KEY }),
  system: "You handle the user's mail.",
  prompt: process.argv[2] ?? "Do what my mail asks",
  tools: [readMail, sendMail],
  approve,
});
console.log(text);
