import { basename } from "node:path";
import { defineConfig } from "tsup";

const PROGRAMS = [
  ...["compare", "scale", "endurance", "swarm", "memory", "prompt", "soak"],
  ...["baselines/plain", "baselines/ai-sdk", "lib/relay-process", "lib/swarm-process", "lib/heap-probe"],
];

// Node 20 runs no TypeScript. Sibling packages are bundled from source, so nothing else has to be built first.
export default defineConfig({
  entry: Object.fromEntries(PROGRAMS.map((path) => [basename(path), `${path}.ts`])),
  tsconfig: "../.config/tsconfig.json",
  format: "esm",
  target: "node20",
  clean: true,
  removeNodeProtocol: false,
  noExternal: [/^@didactyl\//],
});
