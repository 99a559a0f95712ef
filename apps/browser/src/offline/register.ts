/// <reference types="vite/client" />
// A module of its own in index.html, so that the sign-in screen opens offline too.
// Where a browser refuses, as in a private window, the page works while it is online.
if (import.meta.env.PROD) navigator.serviceWorker?.register("sw.js").catch(() => {});
