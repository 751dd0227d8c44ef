// One file, and so one process, lets every flow share a browser.
import { after, before } from "node:test";
import { start, stop } from "./harness.js";

before(start);
after(stop);

await import("./flows/opening.js");
await import("./flows/exploring.js");
await import("./flows/recovering.js");
await import("./flows/safety.js");
await import("./flows/embedding.js");
