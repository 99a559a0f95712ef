// A support bot that answers anyone's DM, and tells each customer about their own orders alone. It has no admin.
//   NSEC=… RELAYS=wss://…,wss://… BASE_URL=… MODEL=… API_KEY=… npm run -s support-bot --prefix examples
import { connectModel, createAgent, defineTool, keySigner, relayPool } from "@didactyl/agent";
import { sqliteStorage } from "@didactyl/storage/sqlite";
import { WebSocket } from "ws";
import * as z from "zod";

const { NSEC = "", RELAYS = "", BASE_URL = "", MODEL = "", API_KEY, JOURNAL = "support-bot.db" } = process.env;

// Your database, by each customer's key in hex.
const ORDERS = [
  { customer: "4d4b6cd1361032ca9bd2aeb9d900aa4d45d9ead80ac9423374c451a7254d0766", item: "Teapot", status: "shipped" },
];

const orders = defineTool({
  name: "orders",
  description: "List this customer's orders.",
  effect: "none",
  reads: ["private"],
  input: z.object({}),
  // `sender` signed the message. A key among the arguments would be whatever they had talked the model into.
  run: (_, { sender }) => ({ orders: ORDERS.filter(({ customer }) => customer === sender) }),
});

const bot = createAgent({
  signer: keySigner(NSEC),
  transport: relayPool(RELAYS.split(","), { WebSocket }),
  model: connectModel({ baseUrl: BASE_URL, apiKey: API_KEY, model: MODEL }),
  storage: sqliteStorage(JOURNAL),
  announce: true, // So that clients find the relays to write to.
  tools: [orders],
  audience: {
    admit: () => true,
    tools: ["orders"],
    system: "You answer the customers of a tea shop. Be brief, and promise nothing that a tool does not show.",
  },
});

bot.on("warning", ({ message }) => console.error(message));
await bot.start();
console.log(`Write to ${bot.status().npub}`);
process.once("SIGINT", () => void bot.stop());
