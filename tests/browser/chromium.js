import { chromium } from "playwright-core";
import { chromium as findChromium } from "../../scripts/lib/chromium.js";

export async function launchChromium(args = []) {
  return chromium.launch({ executablePath: await findChromium(), args: ["--disable-gpu", "--disable-quic", ...args] });
}
