import { vi } from "vitest";

export const eventually = (check) => vi.waitFor(check, { timeout: 40_000, interval: 50 });
