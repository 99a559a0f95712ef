import { copyFile, cp, readFile, rm, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import * as z from "zod";
import { cached } from "../lib/cache.ts";
import { fromHuggingFace } from "../lib/install.ts";
import { MODEL } from "./model-server.ts";
import { startOllama } from "./ollama-program.ts";

const download = (): Promise<string> =>
  fromHuggingFace("HuggingFaceTB/SmolLM2-135M-Instruct", "12fd25f77366fa6b3b4b768ec3050bf629380bac", {
    "config.json": "8eb740e8bbe4cff95ea7b4588d17a2432deb16e8075bc5828ff7ba9be94d982a",
    "model.safetensors": "5af571cbf074e6d21a03528d2330792e532ca608f24ac70a143f6b369968ab8c",
    "special_tokens_map.json": "2b7379f3ae813529281a5c602bc5a11c1d4e0a99107aaa597fe936c1e813ca52",
    "tokenizer.json": "9ca9acddb6525a194ec8ac7a87f24fbba7232a9a15ffa1af0c1224fcd888e47c",
    "tokenizer_config.json": "4ec77d44f62efeb38d7e044a1db318f6a939438425312dfa333b8382dbad98df",
  });

/** The path of an 8-bit GGUF, converted by Ollama. Neither server goes past the window that the file declares. */
export async function weights(window: number): Promise<string> {
  const source = await download();
  const folder = await cached(`${basename(source)}-q8-${window}`, async (folder) => {
    const draft = join(folder, "safetensors");
    await cp(source, draft, { recursive: true });
    const config = z.looseObject({}).parse(JSON.parse(await readFile(join(source, "config.json"), "utf8")));
    await writeFile(join(draft, "config.json"), JSON.stringify({ ...config, max_position_embeddings: window }));

    const ollama = await startOllama(`FROM "${draft}"`, "--quantize", "q8_0");
    try {
      const shown = await fetch(`${ollama.url}/api/show`, { method: "POST", body: JSON.stringify({ model: MODEL }) });
      const { modelfile } = z.object({ modelfile: z.string() }).parse(await shown.json());
      const blob = /^FROM (.+)$/m.exec(modelfile)?.[1];
      if (!blob) throw new Error(`Ollama did not say where it put the weights:\n${modelfile}`);
      await copyFile(blob, join(folder, "model.gguf"));
    } finally {
      await ollama.stop();
    }
    await rm(draft, { recursive: true });
  });
  return join(folder, "model.gguf");
}
