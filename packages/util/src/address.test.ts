import { isPrivateHost } from "@didactyl/util";
import ipaddr from "ipaddr.js";
import { expect, test } from "vitest";

const isSpecial = (host: string) => ipaddr.process(host).range() !== "unicast";

test("agrees with ipaddr.js at both ends of each of its ranges, and one bit away from them", () => {
  const ranges = [ipaddr.IPv4, ipaddr.IPv6]
    .flatMap(({ prototype }) => Object.values(prototype.SpecialRanges))
    .flatMap((each) => (Array.isArray(each[0]) ? each : [each]));
  const hosts = ranges.flatMap(([start, length]) => {
    const width = start.toByteArray().length * 8;
    const first = BigInt(`0x${Buffer.from(start.toByteArray()).toString("hex")}`);
    const last = first + (1n << BigInt(width - length)) - 1n;
    const flips = [0n, ...Array.from({ length: width }, (_, bit) => 1n << BigInt(bit))];
    return flips
      .flatMap((flip) => [first ^ flip, last ^ flip])
      .map((value) => Buffer.from(value.toString(16).padStart(width / 4, "0"), "hex"))
      .map((bytes) => ipaddr.fromByteArray([...bytes]).toString())
      .flatMap((host) => (width === 32 ? [host, `::ffff:${host}`, `::${host}`] : [host]));
  });
  expect(hosts.length).toBeGreaterThan(5000);
  // ipaddr.js sees the IPv4 address in ::127.0.0.1, but not in ::7f00:1, which is how a URL writes the same.
  const dotted = (host: string) => {
    const bytes = ipaddr.parse(host).toByteArray();
    return bytes.length === 16 && !bytes.slice(0, 12).some(Boolean) ? `::${bytes.slice(12).join(".")}` : host;
  };
  expect(hosts.filter((host) => isPrivateHost(host) !== isSpecial(dotted(host)))).toEqual([]);
});

test.each([
  ...["0177.0.0.1", "0x7F.1", "127.1", "2130706433", "10.0.0.1.", "[::7f00:1]", "[::]", "FE80::1%eth0"],
  ...["::ffff:0x7f.0.0.1", "999.1.1.1", "1.2.3.4.5", "1::2::3", "", "nas", "nas.home.arpa"],
])("%j is private", (host) => expect(isPrivateHost(host)).toBe(true));

test.each(["8.8.8.8", "010.8.8.8", "134744072", "[2606:4700::1111]", "::ffff:8.8.8.8", "10.example.com", "0x0.st"])(
  "%j is public",
  (host) => expect(isPrivateHost(host)).toBe(false),
);
