export { skillTools } from "./tools/pack.ts";
