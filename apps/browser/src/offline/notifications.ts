import { DUE } from "./reminders.ts";

const CHECK_EVERY_MS = 15 * 60_000;

type Registration = ServiceWorkerRegistration & {
  periodicSync?: { register(tag: string, options: { minInterval: number }): Promise<void> };
};

/** Asks for permission to notify of a due schedule while the page is closed. Returns the outcome as text for the user. */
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
