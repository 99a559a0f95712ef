/** The names of the two channels. They are stored with unfinished runs. */
export const ROOM = "nip17-room";
export const GROUP = "nip29-group";

/** Local storage has a row under this prefix for each room and group that the agent is in. */
export const MEMBERSHIPS = "membership/";

/** Why a message that a room's channel marks as automatic is dropped. */
export const TOO_MANY_TURNS = "one sender has had too many answers in a row in a room";
