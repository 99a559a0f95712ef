// Runs the recorders of stored formats: see apps/daemon/test/released/README.md.
import { defineConfig } from "vitest/config";
import tests from "./vitest.config.ts";

export default defineConfig({
  ...tests,
  test: { include: ["apps/*/test/released/record.ts"], testTimeout: 180_000, fileParallelism: false },
});
