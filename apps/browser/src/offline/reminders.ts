import type { Agent } from "@didactyl/agent";

// service-worker.ts repeats this name. It is built as one file, so it can share no module with the page.
export const DUE = "didactyl-due-v1";

/** Stores the time of the next firing, and nothing else, where the service worker can read it. */
export function storeNextFiring({ status, skills }: Pick<Agent, "status" | "skills">): void {
  const times = status().role === "active" ? skills().flatMap(({ nextFiring }) => nextFiring ?? []) : [];
  const at = times.length > 0 ? String(Math.min(...times)) : "";
  // A reminder is a courtesy, so a browser that refuses to keep it is not worth a warning.
  caches
    .open(DUE)
    .then((cache) => cache.put(DUE, new Response(at)))
    .catch(() => {});
}

export const clearNextFiring = (): Promise<boolean> => caches.delete(DUE);
