// Loaded into the daemon with --import. SOAK_CLOCK holds the setting as JSON.
import { type ClockSetting, speedUpDate, speedUpTimers } from "./clock.ts";

const setting: ClockSetting = JSON.parse(process.env.SOAK_CLOCK ?? "");
speedUpDate(setting);
speedUpTimers(setting);
