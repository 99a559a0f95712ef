import { readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import type { Running } from "../lib/process.ts";

/** The name under which each server offers the weights. */
export const MODEL = "smol";

/** Their threads spin while they wait for each other, so on a busy machine one for each core is many times slower. */
export const THREADS = Math.ceil(availableParallelism() / 2);

export const template = (file: string): string => readFileSync(new URL(`templates/${file}`, import.meta.url), "utf8");

export interface ModelServer {
  /** Installs it if need be, and serves the weights with a window of at most that many tokens. */
  start(window: number): Promise<Running>;
}
