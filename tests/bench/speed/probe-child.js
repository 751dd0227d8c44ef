// Runs one probe in this process, and sends its result to the parent.

const [script, name, parameters] = process.argv.slice(2);
const value = await (await import(script))[name](JSON.parse(parameters));
process.send({ value, peakBytes: process.resourceUsage().maxRSS * 1024 }, () => process.exit(0));
