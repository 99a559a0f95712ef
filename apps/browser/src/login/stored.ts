import { DidactylError, parseJson } from "@didactyl/util";
import { promisifyRequest } from "idb-keyval";
import * as z from "zod";

const LOGIN = "didactyl/login";
/** Set from a sign-out until its wipe is done, so that one which was cut short is finished at the next load. */
const WIPING = "didactyl/wiping";

const lockSchema = z.discriminatedUnion("by", [
  z.object({ by: z.literal("password"), ncryptsec: z.string() }),
  z.object({
    by: z.literal("bunker"),
    ncryptsec: z.string(),
    bunker: z.string(),
    relays: z.array(z.string()),
    lacksNip44: z.boolean().optional(),
  }),
  z.object({ by: z.enum(["extension", "script"]), cipher: z.enum(["nip44", "nip04"]), sealed: z.string() }),
  z.object({ by: z.literal("link"), iv: z.string(), sealed: z.string(), agent: z.string() }),
  z.object({ by: z.literal("nothing") }),
]);

const storedSchema = z.object({
  version: z.literal(1),
  mode: z.enum(["agent", "admin"]),
  pubkey: z.string().regex(/^[0-9a-f]{64}$/),
  relays: z.array(z.string()),
  lookupRelays: z.array(z.string()),
  lock: lockSchema,
});

/** What is remembered of a login. Anyone at the disk can read it, so its only secret is inside `lock`, encrypted. */
export type StoredLogin = z.output<typeof storedSchema>;
/** How a login is opened again: its method (`by`), and the encrypted secret that the method unlocks. */
export type Lock = z.output<typeof lockSchema>;

export function readLogin(): StoredLogin | undefined {
  const text = localStorage.getItem(LOGIN);
  const login = text === null ? undefined : storedSchema.safeParse(parseJson(text));
  if (login?.error) throw new DidactylError("bad_login", "The saved login is damaged, or is from a newer Didactyl.");
  return login?.data;
}

export const saveLogin = (login: StoredLogin): void => localStorage.setItem(LOGIN, JSON.stringify(login));

/** Takes the view out of the address, so that the next login starts at its own first screen. */
export const forgetView = (): void => history.replaceState(null, "", location.pathname);

function reload(): void {
  if (localStorage.getItem(LOGIN) === null) forgetView();
  location.reload();
}

/** Every tab reloads, which drops the keys in its memory and stops its writes. The wipe follows, in `finishWipe`. */
export async function signOut(): Promise<void> {
  localStorage.setItem(WIPING, "1");
  localStorage.removeItem(LOGIN);
  reload();
}

/** Reloads when another tab signs in or out. */
export function followOtherTabs(): void {
  window.addEventListener("storage", ({ key }) => (key === LOGIN || key === null) && reload());
  // A page restored from the back/forward cache still holds its keys, and has missed any sign-out.
  window.addEventListener("pageshow", ({ persisted }) => persisted && reload());
}

/** Other pages may share the origin, so only names that are ours go. */
const isOurs = (name: string): boolean => name.startsWith("didactyl");

export async function finishWipe(): Promise<void> {
  await navigator.locks.request(WIPING, async () => {
    if (!localStorage.getItem(WIPING)) return;
    const databases = (await indexedDB.databases()).map(({ name = "" }) => name);
    await Promise.all(databases.filter(isOurs).map((name) => promisifyRequest(indexedDB.deleteDatabase(name))));
    // The app's own files stay, so that the page still opens offline.
    for (const name of await caches.keys())
      if (isOurs(name) && !name.startsWith("didactyl-app")) await caches.delete(name);
    for (const key of Object.keys(localStorage)) if (isOurs(key) && key !== WIPING) localStorage.removeItem(key);
    localStorage.removeItem(WIPING);
  });
}
