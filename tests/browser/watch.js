// Watching a page that holds <hlo-rank>.

/** Runs in the page, before its own scripts. */
function record() {
  window.outcomes = [];
  for (const type of ["ranked", "rank-error"]) {
    document.addEventListener(type, ({ detail, target }) => {
      const error = type === "ranked" ? undefined : { code: detail.code, message: detail.message };
      window.outcomes.push({ id: target.id, error, result: error ? undefined : detail });
      window.onOutcome?.();
    });
  }
  document.addEventListener("securitypolicyviolation", (event) => {
    reportError(new Error(`The policy's ${event.violatedDirective} refused ${event.blockedURI}`));
  });
}

export async function watch(page, timeout = 60_000) {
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

  return { errors, outcome, ranked, failed };
}
