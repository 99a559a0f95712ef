export { nostrTools } from "./pack.ts";
