import { defineConfig } from "tsup";

// Node 20 runs no TypeScript. Sibling packages are bundled from source, so nothing else has to be built first.
export default defineConfig({
  entry: { memory: "memory.ts", prompt: "prompt.ts", soak: "soak.ts", "relay-process": "lib/relay-process.ts" },
  tsconfig: "../.config/tsconfig.json",
  format: "esm",
  target: "node20",
  clean: true,
  removeNodeProtocol: false,
  noExternal: [/^@didactyl\//],
});
