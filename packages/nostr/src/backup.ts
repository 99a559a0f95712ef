export { type Delivery, type DeliveryOptions, deliverEvents } from "./backup/deliver.ts";
export { type BadLine, formatBackup, parseBackup } from "./backup/file.ts";
export { keepInMirror, mirroredEvents } from "./backup/mirror.ts";
export { type Survey, surveyRelays } from "./backup/survey.ts";
export { eventsInForce, type ImportPlan, planImport } from "./backup/versions.ts";
