// An npm registry on loopback that serves what pnpm has installed, so that npm needs neither a network nor a cache.
import { once } from "node:events";
import { existsSync, realpathSync } from "node:fs";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { join } from "node:path";
import { pack } from "tar-fs";
import { manifestIn } from "./workspace.ts";

const installedAt = (name, from) =>
  createRequire(join(from, "package.json"))
    .resolve.paths(name)
    ?.map((modules) => join(modules, name))
    .find(existsSync);

/** Serves all that these folders depend on, however indirectly, apart from the workspace's own packages. */
export async function serveRegistry(folders) {
  const found = new Set(folders.map((folder) => realpathSync(folder)));
  for (const folder of found) {
    const { dependencies, optionalDependencies, peerDependencies } = manifestIn(folder);
    for (const name of Object.keys({ ...dependencies, ...optionalDependencies, ...peerDependencies })) {
      const path = installedAt(name, folder);
      if (path) found.add(realpathSync(path));
    }
  }
  const served = [...found]
    .filter((folder) => folder.includes("node_modules"))
    .map((folder, index) => ({ folder, manifest: manifestIn(folder), path: `/-/${index}.tgz` }));

  const server = createServer((request, response) => {
    const wanted = served.find(({ path }) => path === request.url);
    if (wanted) {
      const ignore = (path) => path === join(wanted.folder, "node_modules");
      const map = (header) => ({ ...header, name: `package/${header.name}` });
      return pack(wanted.folder, { ignore, map }).pipe(response);
    }
    const name = decodeURIComponent(request.url.slice(1));
    const versions = served
      .filter(({ manifest }) => manifest.name === name)
      .map(({ manifest, path }) => [manifest.version, { ...manifest, dist: { tarball: url + path } }]);
    response.writeHead(versions.length ? 200 : 404, { "content-type": "application/json" });
    response.end(JSON.stringify({ name, "dist-tags": {}, versions: Object.fromEntries(versions) }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${server.address().port}`;
  return { url, close: () => server.close().closeAllConnections() };
}
