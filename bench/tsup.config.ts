import { basename } from "node:path";
import { defineConfig, type Options } from "tsup";

const PROGRAMS = [
  "compare",
  "scale",
  "endurance",
  "swarm",
  "memory",
  "prompt",
  "results",
  "digest",
  "locomo",
  "day",
  "soak",
  "soak/clock-preload",
  "soak/public-relay",
  "baselines/plain",
  "baselines/ai-sdk",
  "lib/relay-process",
  "lib/swarm-process",
  "lib/heap-probe",
];

// Node 20 runs no TypeScript. Sibling packages are bundled from source, so nothing else has to be built first.
const common: Options = {
  tsconfig: "../.config/tsconfig.json",
  format: "esm",
  target: "node20",
  removeNodeProtocol: false,
};

export default defineConfig([
  {
    ...common,
    entry: Object.fromEntries(PROGRAMS.map((path) => [basename(path), `${path}.ts`])),
    noExternal: [/^@didactyl\//],
  },
  // The plain bot built as the daemon is, to show how much of a start is owed to bundling.
  {
    ...common,
    entry: { bundled: "baselines/plain.ts" },
    noExternal: [/^(nostr-tools|ws)/],
    minify: true,
    external: ["bufferutil", "utf-8-validate"],
    define: { "process.env.WS_NO_BUFFER_UTIL": "true", "process.env.WS_NO_UTF_8_VALIDATE": "true" },
    banner: { js: "const require=process.getBuiltinModule;" },
  },
]);
