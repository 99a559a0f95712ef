import { BaseSequencer, type TestSpecification } from "vitest/node";

/** The files outside the browser that take longest, in the order in which they start. */
const SLOW = [
  "packages/agent/test/simulation.test.ts",
  "apps/daemon/test/standby.test.ts",
  ".ci/checks/installed.test.ts",
  "apps/daemon/test/operations/doctor.test.ts",
  "packages/tools-cashu/test/crash.test.ts",
  "apps/daemon/test/bunker.test.ts",
  "apps/daemon/test/trust/table.test.ts",
  "apps/daemon/test/skill-files.test.ts",
  "apps/daemon/test/backup.test.ts",
];

function rankOf({ moduleId, project }: TestSpecification): number {
  const slow = SLOW.findIndex((file) => moduleId.endsWith(file));
  if (slow >= 0) return slow;
  return SLOW.length + (project.name === "page" ? 0 : 1);
}

/**
 * Leaves the short files for last, so that no core idles at the end. A fresh checkout has no timings to go by.
 * The page's files stay together, because a worker is replaced whenever it changes project.
 */
export class SlowFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    return (await super.sort(files)).sort((a, b) => rankOf(a) - rankOf(b));
  }
}
