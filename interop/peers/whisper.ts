import { join } from "node:path";
import { fromCondaForge, onPath } from "../lib/install.ts";
import { type Running, startPeer } from "../lib/process.ts";
import { THREADS } from "./model-server.ts";
import { whisperWeights } from "./whisper-weights.ts";

/** whisper.cpp's server, at OpenAI's path. It has ffmpeg convert what is not WAV. */
export async function startWhisper(): Promise<Running> {
  onPath("ffmpeg");
  const program = join(await fromCondaForge("whisper.cpp", "1.8.3"), "whisper-server");
  const args = [
    ...["--host", "127.0.0.1", "--inference-path", "/v1/audio/transcriptions", "--convert"],
    ...["--model", await whisperWeights(), "--threads", `${THREADS}`],
  ];
  return startPeer({ program, settings: (port) => ({ args: [...args, "--port", `${port}`] }), health: "/health" });
}
