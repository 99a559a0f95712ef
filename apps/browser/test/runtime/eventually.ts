import { vi } from "vitest";

export const eventually = (check) => vi.waitFor(check, { timeout: 20_000, interval: 50 });
