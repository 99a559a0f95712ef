import { join } from "node:path";
import { givenFolder } from "../lib/install.ts";
import { type Running, startPeer } from "../lib/process.ts";
import { asgiArguments } from "../lib/python.ts";

/** It looks for its migrations below the working directory. */
const FIND_ITS_FILES = 'import os\nos.symlink(os.environ["PYTHONPATH"] + "/migrations", "migrations")';
/** It would ask exchanges for the price of bitcoin, and OpenRouter for the prices of an unknown kind of upstream. */
const WITHOUT_THE_INTERNET = `
import routstr.core.main, routstr.payment.price as price, routstr.upstream.base as base, routstr.upstream.generic as generic
async def fixed(): return 100000.0
price._fetch_btc_usd_price = fixed
for name in ("fetch_models", "_native_pricing"): setattr(base.BaseUpstreamProvider, name, getattr(generic.GenericUpstreamProvider, name))
base.BaseUpstreamProvider.upstream_name = "upstream"
`;

/** routstr-core, from a checkout that has its `.venv`. It resells the models at `upstream`, for ecash of `mint`. */
export function startRoutstr(upstream: string, mint: string): Promise<Running> {
  const folder = givenFolder("DIDACTYL_ROUTSTR");
  return startPeer({
    program: join(folder, ".venv/bin/python"),
    settings: (port) => ({
      args: asgiArguments("routstr.core.main:app", port, FIND_ITS_FILES + WITHOUT_THE_INTERNET),
      env: {
        PYTHONPATH: folder,
        UPSTREAM_BASE_URL: upstream,
        UPSTREAM_API_KEY: "sk-upstream",
        CASHU_MINTS: mint,
        PRIMARY_MINT_URL: mint,
        LITELLM_LOCAL_MODEL_COST_MAP: "True",
      },
    }),
    health: "/v1/info",
  });
}
