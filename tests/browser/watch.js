// Watching a page that holds <hlo-rank>.

/** Runs in the page, before its own scripts. */
function record() {
  window.outcomes = [];
  for (const type of ["ranked", "rank-error"]) {
    document.addEventListener(type, ({ detail, target }) => {
      const error = type === "ranked" ? undefined : { code: detail.code, message: detail.message };
      window.fetchedWhenRanked ??= performance.getEntriesByType("resource").map(({ name }) => name);
      window.outcomes.push({ id: target.id, error, result: error ? undefined : detail });
      window.onOutcome?.();
    });
  }
  window.answers = { reported: [], compared: [] };
  for (const [type, list] of Object.entries(window.answers)) {
    document.addEventListener(type, ({ detail }) => list.push(detail));
  }
  document.addEventListener("securitypolicyviolation", (event) => {
    reportError(new Error(`The policy's ${event.violatedDirective} refused ${event.blockedURI}`));
  });
}

/** How long one step may take. */
export const TIMEOUT = Number(process.env.TIMEOUT ?? 120_000);

export async function watch(page, timeout = TIMEOUT) {
  const errors = [];
  page.on("pageerror", (error) => errors.push(error.message));
  page.setDefaultTimeout(timeout);
  await page.addInitScript(record);

  /** The next `ranked` or `rank-error` event that has not been taken. */
  const outcome = () =>
    page
      .evaluate(
        (limit) =>
          new Promise((resolve, reject) => {
            const timer = setTimeout(() => reject(new Error("Neither a ranking nor an error came.")), limit);
            window.onOutcome = () => {
              if (window.outcomes.length === 0) return;
              clearTimeout(timer);
              window.onOutcome = undefined;
              resolve(JSON.stringify(window.outcomes.shift()));
            };
            window.onOutcome();
          }),
        timeout,
      )
      .then(JSON.parse);

  async function ranked() {
    const { result, error } = await outcome();
    if (error) throw new Error(`Expected a ranking, but got: ${error.message}`);
    return result;
  }

  async function failed() {
    const { error } = await outcome();
    if (!error) throw new Error("Expected an error, but got a ranking.");
    return error;
  }

  /** The next `reported` or `compared` event that has not been taken. */
  async function answered(type) {
    await page.waitForFunction((name) => window.answers[name].length > 0, type, { polling: 20 });
    return JSON.parse(await page.evaluate((name) => JSON.stringify(window.answers[name].shift()), type));
  }

  return { errors, outcome, ranked, failed, answered };
}
