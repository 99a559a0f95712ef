import { type ModelServer, THREADS, template } from "./model-server.ts";
import { startOllama } from "./ollama-program.ts";
import { weights } from "./weights.ts";

export const ollama: ModelServer = {
  start: async (window) =>
    startOllama(
      [
        `FROM "${await weights(window)}"`,
        `TEMPLATE """${template("ollama.gotmpl")}"""`,
        `PARAMETER num_thread ${THREADS}`,
      ].join("\n"),
    ),
};
