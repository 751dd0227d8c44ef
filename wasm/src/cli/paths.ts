import { fileURLToPath } from "node:url";

/** The command is bundled into dist/, one folder below this. */
export const packageRoot = fileURLToPath(new URL("..", import.meta.url));
