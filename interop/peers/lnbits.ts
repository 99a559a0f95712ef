import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fromPyPI, givenFolder } from "../lib/install.ts";
import { type Running, startPeer } from "../lib/process.ts";
import { asgiArguments } from "../lib/python.ts";

const EXTENSIONS = ["lnurlp", "nwcprovider"];
/** It looks for its templates below the working directory. */
const FIND_ITS_FILES = 'import os, sysconfig\nos.symlink(sysconfig.get_path("purelib") + "/lnbits", "lnbits")';

/** LNbits with a fake Lightning node, on which only payments between its own wallets arrive. */
export async function startLnbits(): Promise<Running> {
  const program = await fromPyPI("lnbits==1.6.2", "bitstring<5");
  const folder = mkdtempSync(join(tmpdir(), "didactyl-lnbits-"));
  for (const name of EXTENSIONS)
    cpSync(join(givenFolder("DIDACTYL_LNBITS_EXTENSIONS"), name), join(folder, "extensions", name), {
      recursive: true,
    });
  const running = await startPeer({
    program,
    settings: (port) => ({
      args: asgiArguments("lnbits.__main__:app", port, FIND_ITS_FILES),
      env: {
        PORT: String(port),
        LNBITS_BACKEND_WALLET_CLASS: "FakeWallet",
        LNBITS_EXTENSIONS_PATH: folder,
        LNBITS_EXTENSIONS_MANIFESTS: "[]",
        LNBITS_DATA_FOLDER: join(folder, "data"),
      },
    }),
    health: "/api/v1/health",
  });
  return { ...running, stop: () => running.stop().then(() => rmSync(folder, { recursive: true })) };
}
