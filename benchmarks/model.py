"""A bundle beside an older one and a zero-shot pipeline, on the same posts and cores.

    python benchmarks/model.py BUNDLE [--old BUNDLE] [--posts FILE] [--cases FILE]

BUNDLE is the --out of `trident train`, whose work folder has the test posts. The zero-shot model is
downloaded on first use, and is so slow that it gets a sample of each group of posts.
"""

import argparse
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from model_checks import System, identity_check, wording_check
from stand_ins import StandIns, quality_rows

from trident_core.cli.output import print_table
from trident_core.domain.codebook import BUILT_IN, FACTORS, Level, Timing
from trident_core.domain.labels import Labels, Prediction
from trident_core.domain.posts import Post, Record
from trident_core.exchange.inputs import Input
from trident_core.exchange.writing import write_records
from trident_core.inference.bundle import Bundle, open_bundle
from trident_core.inference.scorer import Scorer
from trident_core.metrics.tables import Table
from trident_core.training.ablation import work_folder_of

ZERO_SHOT = "MoritzLaurer/deberta-v3-base-zeroshot-v2.0"
TIMED_POSTS, TIMED_ZERO_SHOT_POSTS = 150, 3
FRESH_PROCESS = """
import sys, time; started = time.perf_counter()
from pathlib import Path
from trident_core.exchange.inputs import Input
from trident_core.inference.bundle import open_bundle
from trident_core.inference.scorer import Scorer
scorer = Scorer(open_bundle(Path(sys.argv[1])))
posts = [record.post for record in Input.of_file(Path(sys.argv[2])).records()]
scorer.score(posts[0]); first = time.perf_counter() - started
list(scorer.score_all(posts))
peak = [line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")][0]
print(f"{int(peak) / 1000:.0f} MB; {first:.1f} s", end="")
"""


def of_bundle(bundle: Bundle) -> System:
    scorer = Scorer(bundle)
    return lambda posts: [each.prediction for each in scorer.score_all(posts) if each.prediction]


def zero_shot() -> Callable[[bool], System]:
    """One hypothesis for each level and timing, and if asked for each factor."""
    import torch
    from transformers import pipeline

    classify = pipeline("zero-shot-classification", ZERO_SHOT, dtype=torch.float32, device="cpu")

    def score(post: Post, with_factors: bool) -> Prediction:
        entries = (*BUILT_IN.levels, *BUILT_IN.timings, *BUILT_IN.factors * with_factors)
        names = {entry.definition: entry.name for entry in entries}
        result = classify(post.text, list(names), hypothesis_template="{}", multi_label=True)
        found = dict(zip(map(names.get, result["labels"]), result["scores"], strict=True))
        levels, timings = (
            tuple(found[each.label] / sum(found[e.label] for e in scale) for each in scale)
            for scale in (Level, Timing)
        )
        labels = Labels(
            max(Level, key=levels.__getitem__),
            factors=tuple(name for name in FACTORS if found.get(name, 0) > 0.5),
            timing=max(Timing, key=timings.__getitem__),
        )
        return Prediction(labels, levels, timing_probabilities=timings)

    return lambda with_factors: lambda posts: [score(post, with_factors) for post in posts]


def speed_rows(system: System, groups: StandIns, most: int) -> dict[str, str]:
    speeds = []
    for records in (groups.feed, groups.forum):
        posts = [
            record.post for record in random.Random(0).sample(records, min(most, len(records)))
        ]
        started = time.perf_counter()
        system(posts)
        speeds.append(f"{len(posts) / (time.perf_counter() - started):.3g}")
    return {
        "Posts a second: on a feed that is nine tenths harmless; on forum posts": "; ".join(speeds)
    }


def footprint_rows(bundle: Bundle, records: Sequence[Record]) -> dict[str, str]:
    sizes = [path.stat().st_size / 1e6 for path in bundle.folder.iterdir()]
    rows = {"Bundle; its largest file": f"{sum(sizes):.0f} MB; {max(sizes):.0f} MB"}
    if sys.platform == "linux":
        with tempfile.TemporaryDirectory() as scratch:
            write_records(lambda: records[:TIMED_POSTS], path := Path(scratch, "posts.jsonl"))
            command = [sys.executable, "-c", FRESH_PROCESS, bundle.folder, path]
            rows["Memory; first answer"] = subprocess.check_output(command, text=True)
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bundle", type=Path)
    parser.add_argument("--old", type=Path, help="an earlier bundle, to set beside it")
    parser.add_argument("--posts", type=Path, help="by default the work folder's test posts")
    parser.add_argument("--cases", type=Path, help="short posts with levels and a `kind`")
    parser.add_argument("--zero-shot-posts", type=int, default=12, help="from each group")
    arguments = parser.parse_args()
    path = arguments.posts or work_folder_of(arguments.bundle) / "test.jsonl"
    groups = StandIns.of(list(Input.of_file(path).records()))

    columns = {}
    for bundle in map(open_bundle, filter(None, (arguments.bundle, arguments.old))):
        print(f"Running: {bundle.id}", file=sys.stderr)
        system = of_bundle(bundle)
        columns[bundle.id] = quality_rows(system, groups) | speed_rows(system, groups, TIMED_POSTS)
        columns[bundle.id] |= footprint_rows(bundle, groups.forum)
    if arguments.zero_shot_posts:
        print("Running: zero-shot", file=sys.stderr)
        pipeline, few = zero_shot(), groups.sample(arguments.zero_shot_posts)
        speeds = speed_rows(pipeline(True), groups, TIMED_ZERO_SHOT_POSTS)
        columns["Zero-shot, on samples"] = quality_rows(pipeline(False), few) | speeds
    measures = next(iter(columns.values()))
    rows = [[name, *(column.get(name, "") for column in columns.values())] for name in measures]
    print_table(Table("On unseen authors", ["Measure", *columns], rows))

    system = of_bundle(open_bundle(arguments.bundle))
    identity_check(system, [record.post for record in groups.rated[:60]])
    if arguments.cases:
        wording_check(system, arguments.cases)


if __name__ == "__main__":
    main()
