import { config } from "zod";

// zod would try `eval`, which the content security policy forbids. So no schema may load before this module.
config({ jitless: true });
