// An agent inside your own program, with a tool of your own. After `npm run setup && npm run build`:
//   NSEC=… ADMIN=npub1… RELAYS=wss://…,wss://… BASE_URL=… MODEL=… API_KEY=… npm run -s embed --prefix examples
import { connectModel, createAgent, defineTool, keySigner, relayPool } from "@didactyl/agent";
import { nostrTools } from "@didactyl/tools-nostr";
import { WebSocket } from "ws";
import * as z from "zod";

function required(name: string): string {
  const value = process.env[name];
  if (value) return value;
  console.error(`Set ${name} in the environment.`);
  process.exit(1);
}

const roll = defineTool({
  name: "roll",
  description: "Roll a die.",
  effect: "none",
  reads: [],
  input: z.object({ sides: z.number().int().min(2) }),
  run: ({ sides }) => 1 + Math.floor(Math.random() * sides),
});

const agent = createAgent({
  signer: keySigner(required("NSEC")),
  admin: required("ADMIN"),
  transport: relayPool(required("RELAYS").split(","), { WebSocket }),
  model: connectModel({ baseUrl: required("BASE_URL"), apiKey: process.env.API_KEY, model: required("MODEL") }),
  tools: [nostrTools(), roll],
});

agent.on("call", ({ tool }) => console.error(`Calling ${tool}`));
await agent.start();
const { text } = await agent.ask("Roll a d20"); // As the admin, by the same path as a DM.
console.log(text);
await agent.stop();
