// whisper.cpp reads a format of its own, which its converter writes with PyTorch. It is simple enough to write here: a
// header, the mel filters, the vocabulary, and then each tensor under the name that OpenAI's code gives it.
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import * as z from "zod";
import { cached } from "../lib/cache.ts";
import { fromHuggingFace } from "../lib/install.ts";

const MAGIC = 0x67676d6c;
const [FLOAT32, FLOAT16] = [0, 1];
const HEADER = `vocab_size max_source_positions d_model encoder_attention_heads encoder_layers
  max_target_positions d_model decoder_attention_heads decoder_layers num_mel_bins`.split(/\s+/);
/** In this order, from the names of Hugging Face's port. */
const RENAMED = Object.entries({
  "model.": "",
  layers: "blocks",
  _layer_norm: "_ln",
  self_attn: "attn",
  encoder_attn: "cross_attn",
  q_proj: "query",
  k_proj: "key",
  v_proj: "value",
  out_proj: "out",
  fc1: "mlp.0",
  fc2: "mlp.2",
  final_ln: "mlp_ln",
  "encoder.layer_norm": "encoder.ln_post",
  "decoder.layer_norm": "decoder.ln",
  "embed_positions.weight": "positional_embedding",
  embed_tokens: "token_embedding",
});

const tensorSchema = z.object({
  dtype: z.literal("F32"),
  shape: z.array(z.number()),
  data_offsets: z.tuple([z.number(), z.number()]),
});

const download = (): Promise<string> =>
  fromHuggingFace("openai/whisper-tiny", "169d4a4341b33bc18d8881c4b69c2e104e1cc0af", {
    "config.json": "ffdccec4f3211f4c63310f2b7098f309fe70f3952cedc5e4d11e43f5b2379b98",
    "model.safetensors": "7ebd0e69e78190ffe1438491fa05cc1f5c1aa3a4c4db3bc1723adbb551ea2395",
    "preprocessor_config.json": "9b5cd03a36fbb8a627c64d98a5b5b126ead95a77720723944487311f0110b666",
    "vocab.json": "8f680bba319e01a653d2e8a5dbc17a9157179e0576e6ce74ce0c06356c6e24f9",
  });

const integers = (...values: number[]): Buffer => Buffer.from(Int32Array.from(values).buffer);

/** The weights were trained as 16-bit floats, so nothing needs rounding. */
function halved(bytes: Buffer): Buffer {
  const halves = new Uint16Array(bytes.length / 4).map((_, index) => {
    const bits = bytes.readUInt32LE(4 * index);
    const size = Math.abs(bytes.readFloatLE(4 * index));
    const rest = size < 2 ** -14 ? size * 2 ** 24 : ((bits & 0x7fffffff) >>> 13) - ((127 - 15) << 10);
    return ((bits >>> 31) << 15) | rest;
  });
  return Buffer.from(halves.buffer);
}

/** The vocabulary writes a byte that does not print as a character from U+0100 on. */
function tokensOf(vocabulary: Record<string, number>): Buffer[] {
  const unprintable = [...Array(256).keys()].filter((byte) => byte < 33 || (byte > 126 && byte < 161) || byte === 173);
  const byteOf = (letter: string): number => unprintable[letter.charCodeAt(0) - 256] ?? letter.charCodeAt(0);
  const tokens = Object.entries(vocabulary).sort(([, one], [, other]) => one - other);
  return [
    integers(tokens.length),
    ...tokens.flatMap(([text]) => [integers(text.length), Buffer.from([...text].map(byteOf))]),
  ];
}

function tensorsOf(file: Buffer): Buffer[] {
  const start = 8 + file.readUInt32LE(0);
  const index = z.record(z.string(), z.unknown()).parse(JSON.parse(file.toString("utf8", 8, start)));
  return Object.entries(index).flatMap(([source, entry]) => {
    if (!source.startsWith("model.")) return [];
    const {
      shape,
      data_offsets: [from, to],
    } = tensorSchema.parse(entry);
    const name = RENAMED.reduce((text, [old, fresh]) => text.replace(old, fresh), source);
    const isHalved = shape.length > 1 && name.endsWith(".weight");
    const sizes = /conv\d\.bias/.test(name) ? [1, ...shape] : shape.toReversed();
    const data = file.subarray(start + from, start + to);
    const head = integers(sizes.length, name.length, isHalved ? FLOAT16 : FLOAT32, ...sizes);
    return [head, Buffer.from(name), isHalved ? halved(data) : data];
  });
}

/** The path of openai/whisper-tiny in whisper.cpp's format. */
export async function whisperWeights(): Promise<string> {
  const source = await download();
  const json = async (name: string): Promise<unknown> => JSON.parse(await readFile(join(source, name), "utf8"));
  const folder = await cached(`${basename(source)}-ggml`, async (folder) => {
    const config = z.looseObject({}).parse(await json("config.json"));
    const filters = z.object({ mel_filters: z.array(z.array(z.number())) });
    const { mel_filters: mels } = filters.parse(await json("preprocessor_config.json"));
    const parts = [
      integers(MAGIC, ...HEADER.map((name) => z.number().parse(config[name])), FLOAT16),
      integers(mels.length, mels[0]?.length ?? 0),
      Buffer.from(Float32Array.from(mels.flat()).buffer),
      ...tokensOf(z.record(z.string(), z.number()).parse(await json("vocab.json"))),
      ...tensorsOf(await readFile(join(source, "model.safetensors"))),
    ];
    await mkdir(folder);
    await writeFile(join(folder, "model.bin"), Buffer.concat(parts));
  });
  return join(folder, "model.bin");
}
