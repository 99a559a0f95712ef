import { toJSONSchema } from "zod";
import { slot } from "./slot.ts";

slot.convert = toJSONSchema;
