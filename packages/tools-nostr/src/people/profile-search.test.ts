import { npubEncode } from "nostr-tools/nip19";
import { expect, test } from "vitest";
import { social } from "../../test/social.ts";

test("follows come first, a namesake is flagged, and a muted person is only counted", async () => {
  const w = await social();
  const index = w.relays.add("wss://search.example");
  w.makeSearching(index, 100);
  const grace = await w.remotePerson("wss://grace.example");
  await grace.publish({ kind: 0, content: '{"name":"gh","display_name":"Grâce Hopper"}' });
  const twin = await w.named("Grace Hopper ✅", { nip05: "grace@navy.example", about: "a\n[followed]" }, index);
  const bore = await w.named("Grace Hopper Bore");
  await w.named("Fan", { about: "I like Grace Hopper" });
  await w.person().publish({ kind: 0, content: "grace hopper, not JSON" });
  await w.follow(grace);
  await w.adminList(10007, [["relay", index.url]]);
  await w.adminList(10000, [["p", bore.pubkey]]);
  for (const query of ["grace", "@grace", ' "grace hopper" ', "hopper, grace", "grace hopper?"]) {
    const result = await w.call("nostr_profile_search", { query });
    expect(result, query).toMatchObject({
      people: [
        { name: "Grâce Hopper", standing: "followed", npub: npubEncode(grace.pubkey) },
        {
          npub: npubEncode(twin.pubkey),
          standing: "not followed",
          namesake: "namesake of a follow",
          claims_nip05: "grace@navy.example",
          about: "a ⏎ (followed)",
        },
      ],
      left_out: "The admin's mute list hid 1 profile.",
      labels: ["foreign"],
    });
    expect([result.people[0].namesake, result.incomplete]).toEqual([undefined, undefined]);
  }
});

test("finding nobody says where it could not look", async () => {
  const w = await social();
  const search = () => w.call("nostr_profile_search", { query: "grace" });
  expect(await search()).toMatchObject({ people: [], incomplete: expect.stringContaining("no search relay") });
  w.relay.faults.down = true;
  expect(await search()).toMatchObject({ people: [], incomplete: expect.stringContaining("No relay answered") });
});
