// The browser suite in Firefox, less the flows that need Chromium's own controls: npm run test:firefox.
process.env.HLORANK_BROWSER = "firefox";
await import("./browser.test.js");
