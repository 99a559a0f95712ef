import { availableParallelism } from "node:os";
import { join } from "node:path";
import { fromCondaForge } from "../lib/install.ts";
import { startPeer } from "../lib/process.ts";
import { MODEL, type ModelServer, THREADS, template } from "./model-server.ts";
import { weights } from "./weights.ts";

const install = (): Promise<string> => fromCondaForge("llama.cpp", "9222", "cpu*");

export const llamacpp: ModelServer = {
  async start(window) {
    const program = join(await install(), "llama-server");
    const model = await weights(window);
    const args = [
      ...["--host", "127.0.0.1", "--offline", "--no-ui"],
      ...["--model", model, "--alias", MODEL, "--jinja", "--chat-template", template("llamacpp.jinja")],
      ...["--ctx-size", `${window}`, "--threads", `${THREADS}`, "--threads-batch", `${availableParallelism()}`],
      // On this build an 8-bit cache writes six times faster, but reads a long prompt more slowly.
      ...(window <= 8192 ? ["--cache-type-k", "q8_0", "--cache-type-v", "q8_0"] : []),
    ];
    return startPeer({ program, settings: (port) => ({ args: [...args, "--port", `${port}`] }), health: "/health" });
  },
};
