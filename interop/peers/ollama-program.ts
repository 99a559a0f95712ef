import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { fromCondaForge, run } from "../lib/install.ts";
import { type Running, startPeer } from "../lib/process.ts";
import { MODEL } from "./model-server.ts";

const installOllama = (): Promise<string> => fromCondaForge("ollama", "0.24.0", "cpu*");

/** Starts an Ollama that holds one model, made from the Modelfile with the flags of `ollama create`. */
export async function startOllama(modelfile: string, ...flags: string[]): Promise<Running> {
  const program = join(await installOllama(), "ollama");
  const server = await startPeer({
    program,
    settings: (port) => ({
      args: ["serve"],
      // Only its debug log tells how much of a prompt it reused.
      env: { OLLAMA_HOST: `127.0.0.1:${port}`, OLLAMA_NO_CLOUD: "1", OLLAMA_DEBUG: "1" },
    }),
    health: "/api/version",
  });
  try {
    await writeFile(join(server.home, "Modelfile"), modelfile);
    await run(program, ["create", MODEL, ...flags], { cwd: server.home, env: server.env });
    return server;
  } catch (error) {
    await server.stop();
    throw error;
  }
}
