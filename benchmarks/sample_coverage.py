"""How often a random sample's 95% interval holds the whole run's value, as `agreement` assumes. On real public runs."""

import medeval_lib as me
from medeval_lib import notebook as nb
from medeval_lib.predicting.benchmarks.drawing import drawn

SEEDS = range(500)
SIZES = (10, 30, 100, 300)
# The model and dataset of one of Fleming-VL's public runs, a metric, and its protocol.
CASES = [
    ("Qwen3-VL-8B LoRA", "SLAKE", "accuracy", "medevalkit"),
    ("Qwen3-VL-8B LoRA", "VQA-RAD", "accuracy", "medevalkit"),
    ("HealthGPT-M3", "PathVQA", "accuracy", "medevalkit"),
    ("HealthGPT-M3", "PathVQA", "recall-open", "multimedeval"),
    ("MoERad", "IU-Xray", "rouge-l", "medevalkit"),
    ("MoERad", "IU-Xray", "bleu-4", "surgvidlm"),
    ("CvT2DistilGPT2", "IU-Xray", "cider:plain", "default"),
    ("CvT2DistilGPT2", "IU-Xray", "cider:d", "default"),
]


def coverage(run: me.Run, metric: str, protocol: str, size: int) -> float:
    """Among the samples that have an interval."""
    (whole,) = me.score(run, metric, protocol, resamples=0)
    hits = []
    for seed in SEEDS:
        ids = drawn(dict.fromkeys(run.ids, True), size, seed)
        sample = run.take([index for index, name in enumerate(run.ids) if name in ids])
        hits += [s.ci[0] <= whole.value <= s.ci[1] for s in me.score(sample, metric, protocol, seed=seed) if s.ci]
    return sum(hits) / len(hits)


def main() -> None:
    public = nb.public_outputs(me.paper("fleming"), "real")
    print(f"Coverage of {len(SEEDS)} samples of each size")
    print(f"{'':44}" + "".join(f"{size:>7}" for size in SIZES))
    for model, dataset, metric, protocol in CASES:
        run = public.run_of(model, dataset)
        shares = "".join(f"{coverage(run, metric, protocol, size):7.1%}" for size in SIZES)
        print(f"{f'{metric}, {dataset} ({len(run):,} items)':44}{shares}", flush=True)


if __name__ == "__main__":
    main()
