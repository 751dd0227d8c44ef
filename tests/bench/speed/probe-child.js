// Runs one probe in this process, and sends its result to the parent, which then ends it.

import { peakBytesOf } from "./peak-memory.js";

const [script, name, parameters] = process.argv.slice(2);
const value = await (await import(script))[name](JSON.parse(parameters));
process.send({ value, peakBytes: peakBytesOf(process.pid) });
