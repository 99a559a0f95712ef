/** The names of the two channels. They are stored with unfinished runs. */
export const ROOM = "nip17-room";
export const GROUP = "nip29-group";

/** Local storage has a row under this prefix for each room and group that the agent is in. */
export const MEMBERSHIPS = "membership/";
