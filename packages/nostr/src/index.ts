export { type Changes, type ListOptions, type LocalStorage, memoryStorage, storageCorner } from "./storage.ts";
