// Usage: relay-process DATABASE PORT KEY… Serves the daemon's relay alone, and prints its port.
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { sqliteStorage } from "@didactyl/storage/sqlite";
import { curve } from "../../apps/daemon/src/curve.ts";
import { embeddedRelay } from "../../apps/daemon/src/relay/embedded-relay.ts";

const [database = "", port, ...keys] = process.argv.slice(2);
const relay = embeddedRelay({ events: sqliteStorage(database).events, owners: () => keys, curve });
const server = createServer().on("upgrade", relay.upgrade);
server.listen(Number(port), "127.0.0.1", () => console.log((server.address() as AddressInfo).port));
