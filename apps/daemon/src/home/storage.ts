import { join } from "node:path";
import { sqliteStorage } from "@didactyl/storage/sqlite";
import type { Home } from "./home.ts";

export type HomeStorage = ReturnType<typeof sqliteStorage>;

export const openHomeStorage = (home: Home, npub: string): HomeStorage =>
  sqliteStorage(join(home.dataFolder, `${npub}.db`));
