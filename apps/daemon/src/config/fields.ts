// Kinds of value that several sections of config.json take.

import { numeric } from "@didactyl/agent/settings";
import * as z from "zod";

export const word = z.string().trim();
export const seconds = numeric(z.number().positive().max(86_400));
export const toggle = z.union([z.boolean(), word.pipe(z.stringbool())], "Use true or false.");
