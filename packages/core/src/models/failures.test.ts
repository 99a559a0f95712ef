import { once } from "node:events";
import { createServer } from "node:http";
import { describe, expect, onTestFinished, test } from "vitest";
import { bytes, event, fails, hi, KEY, NOW, ok, says, setup } from "../../test/endpoint.ts";

describe("failures", () => {
  test.each([
    ["rate_limited", fails(429, `slow down, ${KEY}`)],
    ["model_unavailable", fails(408, "late")],
    ["model_unavailable", new Response("<html>Bad gateway</html>", { status: 502 })],
    ["model_unavailable", fails(200, "overloaded")],
    ["bad_response", new Response("<html>Log in</html>")],
    ["bad_response", new Response(event({ content: "half" }))],
    ["model_unavailable", new Response(`${event({ content: "half" })}data: {"error":{"message":"died"}}\n\n`)],
    ["blank_answer", Response.json({ choices: [] })],
    ["blank_answer", says({ content: "<think>only</think> " })],
    ["model_unreachable", new TypeError(`fetch failed ${KEY}`)],
  ])("%s is retried for a few seconds (%#)", async (code, response) => {
    expect((await setup([response, ok()]).ask()).message.content).toBe("ok");
    const { ask, sent, waits } = setup([response]);
    const error = await ask().catch((thrown) => thrown);
    expect(error).toMatchObject({ code, message: expect.stringContaining("model.test") });
    expect(error.message).not.toMatch(/secret|html/);
    expect(sent).toHaveLength(4);
    expect(waits.reduce((sum, ms) => sum + ms)).toBeLessThan(5000);
  });

  test.each([
    ["invalid_api_key", 401, `Incorrect API key provided: ${KEY}`],
    ["invalid_api_key", 400, "API key not valid. Please pass a valid API key."],
    ["out_of_credit", 402, "Pay up"],
    ["out_of_credit", 429, "You exceeded your current quota, please check your plan"],
    ["model_forbidden", 403, `${KEY} may not`],
    ["model_not_found", 404, "nope"],
    ["request_refused", 400, "odd"],
    ["context_overflow", 413, ""],
    ["context_overflow", 400, "This model's maximum context length is 8192 tokens."],
    ["context_overflow", 400, "prompt is too long: 210000 tokens > 200000 maximum"],
    ["context_overflow", 500, "the request exceeds the available context size, try increasing it"],
    ["context_overflow", 200, "the input length exceeds the context length"],
    ["context_overflow", 400, "The input token count (9) exceeds the maximum number of tokens allowed (8)."],
  ])("%s is not retried: %i %s", async (code, status, words) => {
    const { ask, sent } = setup([fails(status, words)]);
    await expect(ask()).rejects.toMatchObject({ code, message: expect.not.stringContaining(KEY) });
    expect(sent).toHaveLength(1);
  });

  test("Retry-After is obeyed up to a minute", async () => {
    const limited = (value: string) => fails(429, "", { "retry-after": value });
    const { ask, waits } = setup([limited("7"), limited(new Date(NOW + 9000).toUTCString()), limited("3600")]);
    await expect(ask()).rejects.toThrow(/in 3600 seconds/);
    expect(waits).toEqual([7000, 9000]);
  });

  test("an oversized body is refused", async () => {
    const endless = new ReadableStream({ pull: (controller) => controller.enqueue(bytes(`${"x".repeat(2 ** 20)}\n`)) });
    await expect(setup([], { fetch: async () => new Response(endless) }).ask()).rejects.toThrow(/32 MiB/);
  });

  test.each(["timeout", "abort"])("%s closes a socket whose body has stalled", async (how) => {
    let closed: Promise<unknown> | undefined;
    const server = createServer((_, response) => {
      closed = once(response, "close");
      response.write(event({ content: "half" }));
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void server.close());
    const { ask, timeOut } = setup([], { baseUrl: `127.0.0.1:${(server.address() as { port: number }).port}`, fetch });
    const controller = new AbortController();
    const onText = how === "timeout" ? timeOut : () => controller.abort(new Error("stopped"));
    await expect(ask({ signal: controller.signal, onText })).rejects.toThrow(
      how === "timeout" ? /within 120 seconds/ : "stopped",
    );
    await closed;
  });
});

describe("learning", () => {
  test.each([
    [
      "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.",
      { max_tokens: undefined, max_completion_tokens: 9000 },
    ],
    ["'temperature' does not support 0.5 with this model.", { temperature: undefined }],
    ['Unknown name "seed": Cannot find field.', { seed: undefined }],
    ["max_tokens: 9000 > 8192, which is the maximum for claude-20240620", { max_tokens: 8192 }],
    [
      "'max_tokens' is too large: 9000. This model's maximum context length is 4096 tokens",
      { max_tokens: expect.toSatisfy((tokens) => tokens > 2000 && tokens < 4096) },
    ],
    ["Unrecognized request argument supplied: stream_options", { stream_options: undefined }],
    [
      "image input is not supported",
      { messages: [{ role: "user", content: expect.stringMatching(/^hi\s+\[An image/) }] },
    ],
  ])("remembers: %s", async (words, change) => {
    const { ask, bodies, waits } = setup([fails(400, words), ok()], { maxTokens: 9000, temperature: 0.5 });
    const request = { seed: 1, onText() {}, messages: [{ ...hi, images: ["data:image/png;base64,AA"] }] };
    await ask(request);
    await ask(request);
    const adjusted = { ...bodies[0], ...change };
    expect(bodies[0]).not.toEqual(adjusted);
    expect(bodies.slice(1)).toEqual([adjusted, adjusted]);
    expect(waits).toEqual([]);
  });

  test("one bad image does not turn images off", async () => {
    const { ask, bodies } = setup([fails(400, "You uploaded an unsupported image."), ok()]);
    const request = { messages: [{ ...hi, images: ["data:image/png;base64,AA"] }] };
    await ask(request);
    await ask(request);
    expect(bodies.map((body) => JSON.stringify(body).includes("image_url"))).toEqual([true, false, true]);
  });
});
