export { cashuTools } from "./pack.ts";
