import type { Snapshot } from "../runtime/tabs/protocol.ts";

// service-worker.ts repeats this name. It is built as one file, so it can share no module with the page.
const DUE = "didactyl-due-v1";
const CHECK_EVERY_MS = 15 * 60_000;

type Registration = ServiceWorkerRegistration & {
  periodicSync?: { register(tag: string, options: { minInterval: number }): Promise<void> };
};

/** Stores the time of the next firing, and nothing else, where the service worker can read it. */
export function storeNextFiring({ status, skills }: Pick<Snapshot, "status" | "skills">): void {
  const times = status.role === "active" ? skills.flatMap(({ nextFiring }) => nextFiring ?? []) : [];
  const at = times.length > 0 ? String(Math.min(...times)) : "";
  // A reminder is a courtesy, so a browser that refuses to keep it is not worth a warning.
  caches
    .open(DUE)
    .then((cache) => cache.put(DUE, new Response(at)))
    .catch(() => {});
}

export const clearNextFiring = (): Promise<boolean> => caches.delete(DUE);

export async function enableNotifications(): Promise<string> {
  const catchesUp = "A closed tab runs nothing, and catches up when you open it.";
  const registration: Registration | undefined = await navigator.serviceWorker?.getRegistration();
  if (!registration?.periodicSync) return `This browser cannot check schedules while the page is closed. ${catchesUp}`;
  if ((await Notification.requestPermission()) !== "granted") {
    return "Notifications are blocked for this page. Allow them in the browser's site settings.";
  }
  return registration.periodicSync.register(DUE, { minInterval: CHECK_EVERY_MS }).then(
    () => `You will be notified of a due schedule when the browser next checks, which can take hours. ${catchesUp}`,
    () => "The browser allows this only for an installed app. Install the page from its menu, then try again.",
  );
}
