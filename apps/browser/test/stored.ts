/** All that the page's origin keeps in local storage and IndexedDB, as text. */
export function storedText(page) {
  return page.evaluate(async () => {
    const done = (request) =>
      new Promise((resolve) => request.addEventListener("success", () => resolve(request.result)));
    const found = Object.entries({ ...localStorage, ...sessionStorage });
    for (const { name } of await indexedDB.databases()) {
      const database = await done(indexedDB.open(name));
      for (const store of database.objectStoreNames) {
        const entries = database.transaction(store).objectStore(store);
        found.push([name, ...(await Promise.all([done(entries.getAllKeys()), done(entries.getAll())]))]);
      }
      database.close();
    }
    return JSON.stringify(found);
  });
}
