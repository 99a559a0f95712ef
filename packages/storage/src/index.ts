export type { Changes, ListOptions, LocalStorage } from "@didactyl/util";
