// Installs the last commit from a git URL, which makes npm build it from nothing. That takes minutes, so it is run
// apart from `npm test`, by `npm run test:git-install`.

import { pathToFileURL } from "node:url";
import { outputOf, root } from "../api/support.js";
import { testInstalled } from "./installed.js";

const commit = outputOf("git", ["rev-parse", "HEAD"], { cwd: root }).trim();
testInstalled(`git+${pathToFileURL(root)}#${commit}`);
