// The thread that parses one PDF. It is built as a file of its own, beside the daemon's.
import { parentPort, workerData } from "node:worker_threads";
import { parsePdf } from "@didactyl/tools-local/pdf";

parentPort?.postMessage(await parsePdf(workerData));
