// Loaded ahead of the command, to write its peak memory to a third pipe.

import { writeSync } from "node:fs";
import { peakBytesOf } from "./peak-memory.js";

process.on("exit", () => writeSync(3, String(peakBytesOf(process.pid))));
