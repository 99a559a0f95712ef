// A spoken DM, from a synthetic voice through the codecs that phones and browsers record with, to a real Whisper model.
import { readFileSync } from "node:fs";
import { expect, it, onTestFinished, vi } from "vitest";
import { makeHome } from "../../apps/daemon/test/home.ts";
import { connect, Keys, PublicKey } from "../../apps/daemon/test/outside-client.ts";
import { serveOutsideRelay } from "../../apps/daemon/test/outside-relay.ts";
import { serveWeb } from "../../apps/daemon/test/web.ts";
import { sealed } from "../../packages/tools-blossom/test/files.ts";
import { serveBlossom } from "../../packages/tools-blossom/test/server.ts";
import { onPath, run } from "../lib/install.ts";
import { startWhisper } from "../peers/whisper.ts";

const SPOKEN = "Please remind me to buy milk and bread tomorrow morning.";

/** Answers with the last line of the newest message, which is the transcript. */
async function parrot(request, response) {
  const { messages } = JSON.parse(Buffer.concat(await request.toArray()).toString() || "{}");
  const content = `You said: ${messages?.at(-1).content.split("\n").at(-1)}`;
  response.setHeader("content-type", "application/json");
  response.end(JSON.stringify({ choices: [{ message: { role: "assistant", content }, finish_reason: "stop" }] }));
}

it.each([
  ["audio/mp4", "note.mp4", "aac"],
  ["audio/webm", "note.webm", "libopus"],
  ["audio/ogg", "note.ogg", "libopus"],
])("transcribes and answers a voice note in %s", async (type, name, codec) => {
  const whisper = await startWhisper();
  onTestFinished(whisper.stop);
  const [relay, blossom, model] = [await serveOutsideRelay(), await serveBlossom(), await serveWeb(parrot)];
  const keys = Keys.generate();
  const home = makeHome({
    admin: { pubkey: keys.publicKey.toBech32() },
    relays: [relay.url],
    blossom: { servers: [blossom.url] },
    llm: { base_url: model.url, model: "parrot", transcription: { base_url: whisper.url } },
  });
  await run(onPath("espeak-ng"), ["-v", "en-us", "-s", "140", "-w", home.path("spoken.wav"), SPOKEN]);
  await run(onPath("ffmpeg"), ["-nostdin", "-i", home.path("spoken.wav"), "-c:a", codec, home.path(name)]);

  const agent = PublicKey.parse((await home.start({}, 120_000)).ready.npub);
  const admin = await connect(keys, relay.url);
  const { url, ...tags } = sealed(blossom, readFileSync(home.path(name)), { nonceBytes: 16 });
  await admin.nip17.sendFile(agent, url, Object.entries({ "file-type": type, ...tags }));
  // A slow run also says that it is working.
  const answer = async () => (await admin.nip17.inbox()).find(({ text }) => /^You said|could not/.test(text));
  const { text } = await vi.waitUntil(answer, { timeout: 360_000, interval: 1000 });
  console.log(`${type}: ${text}`);
  expect(text).toMatch(/^You said: .*remind me.*milk.*tomorrow/i);
  expect(text).not.toContain(url);
});
