import { once } from "node:events";
import { Readable } from "node:stream";
import { keySigner } from "@didactyl/agent";
import fc from "fast-check";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { serveWeb } from "../../test/web.ts";
import { nodeTransport } from "../transport.ts";
import { parseAllowedPrivate } from "./allow-private.ts";
import { addressGuard, isPublicAddress } from "./guard.ts";
import { guardedNetwork } from "./network.ts";

const loopback = async () => [{ address: "127.0.0.1", family: 4 }];

// These open no socket.
describe("addresses", () => {
  it.each([
    ..."0.0.0.0 10.1.2.3 100.64.0.1 127.9.9.9 169.254.1.1 172.31.0.1 192.0.0.8 192.168.1.1 198.18.0.1".split(" "),
    ..."224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 ::7f00:1 ::ffff:8.8.8.8 64:ff9b::a00:1 2002:a00:1::".split(" "),
    ..."2001::1 2001:db8::1 fc00::1 fe80::1%eth0 fec0::1 ff02::1 name".split(" "),
  ])("%s is not public", (address) => expect(isPublicAddress(address)).toBe(false));

  it.each(["8.8.8.8", "172.32.0.1", "2606:4700::1"])("%s is public", (address) => {
    expect(isPublicAddress(address)).toBe(true);
  });

  it("refuses a private address however the URL spells it", () => {
    const property = fc.property(fc.integer({ min: 0x0a00_0000, max: 0x0aff_ffff }), (number) => {
      const hex = number.toString(16).padStart(8, "0");
      for (const host of [number, `0x${hex}`, `0${number.toString(8)}`, `[::ffff:${hex.slice(0, 4)}:${hex.slice(4)}]`])
        expect(() => addressGuard()(new URL(`http://${host}/`))).toThrow("not at a public address");
    });
    fc.assert(property, { seed: 1 });
  });

  it("hands a socket only the public addresses of a name", async () => {
    const found = ["10.0.0.1", "8.8.8.8"].map((address) => ({ address, family: 4 }));
    const lookup = addressGuard({ resolve: async () => found })(new URL("https://mixed.test"));
    const ask = (options) => new Promise((resolve) => lookup("mixed.test", options, (...all) => resolve(all)));
    expect([await ask({ all: true }), await ask({})]).toEqual([
      [null, [found[1]]],
      [null, "8.8.8.8", 4],
    ]);
  });

  it("reads http.allow_private as people type it", () => {
    const typed = [" NAS.lan ", "::1", "HTTP://nas.lan:80/", "ws://10.0.0.2:7777"];
    expect(typed.map(parseAllowedPrivate)).toEqual(["nas.lan", "[::1]", "http://nas.lan", "ws://10.0.0.2:7777"]);
    expect(() => parseAllowedPrivate("nas.lan:80")).toThrow("scheme");
    for (const bad of ["10.0.0.0/8", "*.lan", "http://nas.lan/a"])
      expect(() => parseAllowedPrivate(bad)).toThrow("path");
  });
});

describe("the guarded fetch", () => {
  it("opens no socket to a private address, given directly, by name or by a redirect", async () => {
    const inner = await serveWeb();
    const front = await serveWeb((request, response) =>
      response.writeHead(302, { location: decodeURIComponent(request.url.slice(1)) }).end(),
    );
    const { fetch } = guardedNetwork([front.url], loopback);
    for (const url of [inner.url, `http://inner.test:${inner.port}`, `https://inner.test:${inner.port}`]) {
      await expect(fetch(url)).rejects.toMatchObject({ code: "private_address" });
      await expect(fetch(`${front.url}/${encodeURIComponent(url)}`)).rejects.toMatchObject({ code: "private_address" });
    }
    const moved = `${front.url}/${encodeURIComponent(inner.url)}`;
    expect((await fetch(moved, { redirect: "manual" })).headers.get("location")).toBe(inner.url);
    await expect(fetch(new Request(moved, { redirect: "error" }))).rejects.toThrow("unexpected redirect");
    await expect(fetch("data:,x")).rejects.toThrow("http or https");
    expect(inner.sockets).toBe(0);
  });

  it("reaches an allowed host, a relay's origin and the servers in force, with one look-up a socket", async () => {
    const { port } = await serveWeb();
    const resolve = vi.fn(loopback);
    const { fetch, pack } = guardedNetwork(["nas.test", `ws://relay.test:${port}/nostr`], resolve);
    const get = async (name) => (await fetch(`http://${name}.test:${port}/a`)).text();
    const settings = { blossomServers: [`http://blobs.test:${port}`], mints: [] };
    pack({ settings: () => settings });
    for (const name of ["nas", "relay", "blobs"]) expect(await get(name)).toBe("hello");
    expect(resolve).toHaveBeenCalledTimes(3);
    await expect(get("mint")).rejects.toThrow("allow_private");
    settings.mints.push(`http://mint.test:${port}/cashu`);
    expect(await get("mint")).toBe("hello");
  });

  it("streams 100 MB each way", async () => {
    const chunks = () => Array(100).fill(Buffer.alloc(1e6));
    const web = await serveWeb(async (request, response) => {
      let received = 0;
      await once(
        request.on("data", ({ length }) => (received += length)),
        "end",
      );
      Readable.from(chunks()).pipe(response.setHeader("received", received));
    });
    const body = Readable.toWeb(Readable.from(chunks()));
    const response = await guardedNetwork([web.url]).fetch(web.url, { method: "PUT", body, redirect: "error" });
    let size = 0;
    for await (const { length } of response.body) size += length;
    expect([response.headers.get("received"), size]).toEqual(["100000000", 1e8]);
  });
});

it("connects to a stranger's relay at a private address only if that is allowed", async () => {
  const web = await serveWeb();
  const transport = nodeTransport([], guardedNetwork(["allowed.test"], loopback).guard);
  transport.open({ signer: keySigner("01".repeat(32)) });
  onTestFinished(() => transport.close());
  const ask = (name) => transport.query([{ kinds: [1] }], { relays: [`ws://${name}.test:${web.port}`] });
  expect(JSON.stringify(await ask("hint"))).toContain("not at a public address");
  expect(web.sockets).toBe(0);
  await ask("allowed");
  expect(web.sockets).toBeGreaterThan(0);
});
