// One flow for each fault of the release 913068a. They reach the fault by controls that it has too, so that each fails
// there for its own reason: HLORANK_CHECKOUT=BUILT_RELEASE TIMEOUT=10000 node --test tests/browser/faults/index.js
import "./asking.js";
import "./random.js";
import "./keeping.js";
import "./loading.js";
import "./hosting.js";
import "./reading.js";
import "./menus.js";
