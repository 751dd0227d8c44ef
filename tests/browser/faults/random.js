// A seeded random run. SEED and ROUNDS choose another.
import assert from "node:assert/strict";
import { embed } from "../embed.js";
import { flow } from "../harness.js";
import { chain, chainConfigs } from "../programs.js";

/** Runs in the page. Each round does a few things at random, and gives what is then on show beside what should be. */
async function randomRounds({ seed, rounds, programs, configs, targets }) {
  let state = seed;
  const below = (count) => {
    state = (Math.imul(state, 1103515245) + 12345) >>> 0;
    return (state >>> 8) % count;
  };
  const oneOf = (list) => list[below(list.length)];
  const pause = (time) => new Promise((resolve) => setTimeout(resolve, time));
  const element = document.querySelector("hlo-rank");
  const deep = (selector, within = element.shadowRoot) =>
    within.querySelector(selector) ??
    [...within.querySelectorAll("*")].map((each) => each.shadowRoot && deep(selector, each.shadowRoot)).find(Boolean);
  const wanted = { name: "first", target: "tpu", supplied: false };
  let address = "a.hlo";
  const open = (wrap) => () => {
    const name = oneOf(Object.keys(programs));
    element.open(wrap(programs[name]));
    Object.assign(wanted, { name, supplied: false });
    address = undefined;
  };
  const asks = [
    open((text) => text),
    open((text) => new File([text], "some.hlo")),
    () => {
      const src = oneOf(["a.hlo", "b.hlo"]);
      element.setAttribute("src", src);
      if (src !== address) Object.assign(wanted, { name: src === "a.hlo" ? "first" : "second", supplied: false });
      address = src;
    },
    () => {
      wanted.target = oneOf(targets);
      element.target = wanted.target;
    },
    () => {
      element.open(new Blob([configs]));
      wanted.supplied = true;
    },
  ];
  const meddlings = [
    () => deep(".working button")?.click(),
    () => deep("#place-2")?.click(),
    () => {
      const menu = deep(".inspector select");
      if (menu) Object.assign(menu, { selectedIndex: 2 }).dispatchEvent(new Event("change"));
    },
    () => document.body.append(element),
  ];
  const outcomes = [];
  for (let round = 0; round < rounds; round++) {
    for (let step = below(6); step > 0; step--) {
      oneOf([...asks, ...meddlings])();
      if (below(2)) await pause(below(40));
    }
    oneOf(asks)();
    const shown = () => ({
      name: deep(".title p")?.textContent.split(" ·")[0],
      target: element.result?.target,
      supplied: element.result?.source === "supplied",
    });
    const isDone = () => !deep(".working") && JSON.stringify(shown()) === JSON.stringify(wanted);
    for (let waits = 0; waits < 1000 && !isDone(); waits++) await pause(20);
    // Anything that was overtaken has its chance to come late.
    await pause(60);
    while (deep(".working")) await pause(20);
    outcomes.push({ round, shown: shown(), wanted: { ...wanted } });
    if (!isDone()) break;
  }
  return outcomes;
}

const [SEED, ROUNDS] = [Number(process.env.SEED ?? 1), Number(process.env.ROUNDS ?? 14)];

for (const [seed, targets] of [
  [SEED, ["cpu", "tpu"]],
  [SEED + 1, ["cpu", "tpu", "tpu-v5e"]],
]) {
  flow(
    `random opens, attributes, edits and cancels end on what was last asked for: ${targets.join(", ")}`,
    async (tab) => {
      await embed(tab, '<hlo-rank src="a.hlo" target="tpu"></hlo-rank>');
      await tab.ranked();
      const programs = { third: chain(2, "third"), fourth: chain(4, "fourth") };
      const configs = JSON.stringify({ configs: chainConfigs(4) });
      const outcomes = await tab.page.evaluate(randomRounds, { seed, rounds: ROUNDS, programs, configs, targets });
      for (const { round, shown, wanted } of outcomes) assert.deepEqual(shown, wanted, `seed ${seed}, round ${round}`);
      assert.equal(outcomes.length, ROUNDS);
    },
  );
}
