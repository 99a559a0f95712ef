/// <reference lib="webworker" />
// Caches the app and reminds of a due schedule. It sees no key, no skill and no request but those for the app's files.

declare const self: ServiceWorkerGlobalScope;
/** Put in front of this script by the build. */
declare const BUILD: { id: string; files: string[] };

const DUE = "didactyl-due-v1";
const { scope } = self.registration;
/** One origin may host several copies of the page. */
const FAMILY = `didactyl-app ${scope} `;
const CURRENT = FAMILY + BUILD.id;

const windows = async (): Promise<WindowClient[]> =>
  (await self.clients.matchAll({ type: "window", includeUncontrolled: true })).filter(({ url }) =>
    url.startsWith(scope),
  );

/** A new build takes over only once it is whole. Open tabs keep the old one until they reload. */
async function install(): Promise<void> {
  const cache = await caches.open(CURRENT);
  await cache.addAll(["./", ...BUILD.files].map((file) => new Request(file, { cache: "no-cache" })));
  await self.skipWaiting();
}

/** Any other tab may be on an older build, and still want its files. Caches are listed oldest first. */
async function dropOldBuilds(): Promise<void> {
  if ((await windows()).length > 1) return;
  const builds = (await caches.keys()).filter((name) => name.startsWith(FAMILY));
  await Promise.all(builds.slice(0, Math.max(0, builds.indexOf(CURRENT))).map((name) => caches.delete(name)));
}

/** Network first, for scripts such as signer.js that the host adds, and which may change without a new build. */
async function freshOrCached(request: Request): Promise<Response> {
  const cache = await caches.open(CURRENT);
  const response = await fetch(request).catch(() => undefined);
  if (response) await cache.put(request, response.clone());
  return response ?? (await cache.match(request)) ?? Response.error();
}

async function cached(url: string, request: Request): Promise<Response> {
  const ours = await caches.match(url, { cacheName: CURRENT, ignoreVary: true });
  return ours ?? (await caches.match(url, { ignoreVary: true })) ?? fetch(request);
}

async function remind(): Promise<void> {
  const at = Number(await (await caches.match(DUE, { cacheName: DUE }))?.text());
  if (!at || at > Date.now() || (await windows()).length > 0) return;
  await self.registration.showNotification("A schedule is due", {
    body: "Open Didactyl so that your agent can catch up.",
    icon: "icon-192.png",
    tag: DUE,
  });
  await caches.delete(DUE);
}

self.addEventListener("install", (event) => event.waitUntil(install()));
self.addEventListener("activate", (event) => event.waitUntil(self.clients.claim()));
self.addEventListener("periodicsync", (event) => (event as ExtendableEvent).waitUntil(remind()));
self.addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(windows().then(([open]) => open?.focus() ?? self.clients.openWindow(scope)));
});
self.addEventListener("fetch", (event) => {
  const { request } = event;
  if (request.method !== "GET" || !request.url.startsWith(scope)) return;
  const path = request.url.slice(scope.length).replace(/[?#].*/, "");
  if (request.mode === "navigate" && ["", "index.html"].includes(path)) {
    event.respondWith(cached(scope, request));
    event.waitUntil(dropOldBuilds());
  } else if (path.startsWith("assets/") || BUILD.files.includes(path)) event.respondWith(cached(scope + path, request));
  else if (request.destination === "script") event.respondWith(freshOrCached(request));
});

export {};
