// One file, and so one process, lets every flow share a browser and a tab.
import "./flows/opening.js";
import "./flows/exploring.js";
import "./flows/editing.js";
import "./flows/recovering.js";
import "./flows/safety.js";
import "./flows/embedding.js";
import "./flows/reporting.js";
import "./flows/evidence.js";
import "./faults/index.js";
