"""Each technique's worth: tau on the measured CPU data's validation families, which these runs never read in training.

Every run gets the same number of steps. Arguments that this script does not know go to `hlorank-train train`.
"""

import argparse
import statistics
import tempfile
from pathlib import Path

from trainer_command import ROOT, trainer

# Chosen on these same validation families, for a data set this small.
SETTINGS = "--width 32 --learning-rate 0.01 --weight-decay 1.5 --loss-scale 0.15 --regression 0.1"
VARIANTS = {
    "ours": "",
    "light-decay": "--learning-rate 0.003 --weight-decay 0.05",
    "baseline": "--baseline",
    "baseline-listmle": "--baseline --loss listmle --regression 0 --learning-rate 0.003 --weight-decay 0.05",
    "no-prior": "--no-analytic-prior",
    "no-links": "--no-links",
    "no-pruning": "--radius -1",
    "radius-1": "--radius 1",
    "no-log-encoding": "--no-log-encoding",
    "no-layout-order": "--no-layout-order",
    "no-extra-features": "--no-extra-features",
    "no-rounds": "--rounds 0",
    "pooled-head": "--head pooled",
    "no-regression": "--regression 0",
    "listmle": "--loss listmle",
    "raw-features": "--raw-features",
    "raw-zero-padding": "--raw-features --no-minus-one-padding",
    "channel-attention": "--channel-attention",
    "config-attention": "--config-attention",
}


def flags_of(variant):
    """The settings, with the variant's flags in place of those that it names."""
    by_name = {flag.split()[0]: flag for flag in f"{SETTINGS} {VARIANTS[variant]}".split("--")[1:]}
    return [word for flag in by_name.values() for word in f"--{flag}".split()]


def main():
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--data", type=Path, default=ROOT / "models/data/cpu")
    parser.add_argument("--steps", type=int, default=800)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--variants", nargs="+", choices=VARIANTS, default=list(VARIANTS))
    flags, options = parser.parse_known_args()
    common = ["--steps", flags.steps, "--valid-share", 0, "--checks", 1, *options]

    print("| Variant | Flags | Tau | Range over seeds | Top-1 slowdown | CPU seconds a run |\n|" + "---|" * 6)
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder) / "model.hlorank"
        for name in flags.variants:
            means, seconds = [], []
            for seed in range(flags.seeds):
                run = trainer("train", flags.data / "train", "-o", model, "--seed", seed, *common, *flags_of(name))
                report = trainer("eval", flags.data / "valid", "--model", model).report
                seconds.append(run.cpu_seconds)
                means.append(report["mean"])
            taus = [mean["kendall_tau"] for mean in means]
            slowdown = statistics.mean(mean["top1_slowdown"] for mean in means)
            print(
                f"| {name} | {VARIANTS[name]} | {statistics.mean(taus):.3f} | {min(taus):.3f} to {max(taus):.3f} "
                f"| {slowdown:.1%} | {statistics.mean(seconds):.0f} |",
                flush=True,
            )
    for name, mean in report["mean"]["baselines"].items():
        print(f"| {name}, untrained | | {mean['kendall_tau']:.3f} | | {mean['top1_slowdown']:.1%} | |")
    print(f"\n{len(report['graphs'])} validation programs, whose timings repeat at {report['mean']['retest_tau']:.3f}.")


if __name__ == "__main__":
    main()
