// Rooms (NIP-17) and groups (NIP-29): the two channels in which others read along.
//
// The agent answers there only what is said to it (addressing.ts), and only from the moment at which it came in
// (memberships.ts). A run has no thread: it is shown the room's recent messages, and nothing of the admin's (plan.ts).
import { createAddressing } from "./addressing.ts";
import { createGroupChannel, type GroupChannel } from "./group-channel.ts";
import { openMemberships } from "./memberships.ts";
import type { LaterParts, Listeners, RoomsParts } from "./on-demand.ts";
import { createRoomChannel, type RoomChannel } from "./room-channel.ts";

export interface Rooms {
  rooms: RoomChannel;
  groups: GroupChannel;
}

export async function openRooms(given: RoomsParts & LaterParts, listeners: Listeners): Promise<Rooms> {
  const parts = { ...given, listeners, memberships: await openMemberships(given), addressing: createAddressing(given) };
  return { rooms: createRoomChannel(parts), groups: createGroupChannel(parts) };
}
