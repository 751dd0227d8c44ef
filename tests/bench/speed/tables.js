// The benchmarks print Markdown tables.

export const count = (value) => Math.round(value).toLocaleString("en-US");
export const time = (ms) => (ms < 999.5 ? `${ms.toPrecision(3)} ms` : `${(ms / 1000).toPrecision(3)} s`);
export const times = (ratio) => `${ratio.toFixed(ratio < 10 ? 2 : 1)}×`;
export const megabytes = (bytes) => `${count(bytes / 1e6)} MB`;

/** Prints a table's head, and returns the function that prints a row. */
export function startTable(title, header) {
  const printRow = (cells) => console.log(`| ${cells.join(" | ")} |`);
  console.log(`\n${title}\n`);
  printRow(header);
  printRow(header.map(() => "---"));
  return printRow;
}
