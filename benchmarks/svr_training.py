"""The cost of training an SVR: `python -m benchmarks.svr_training search|memory`.

search: the paper's 18-candidate, 5-fold search on 2,300 samples, against `GridSearchCV`.
memory: the peak memory of a joint model on 10,000 samples and all seven key points.
"""

import argparse
import resource
import sys
import time

from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.svm import SVR
from threadpoolctl import threadpool_limits

from benchmarks.data import DATA
from landsure import KEY_POINTS, datasets
from landsure.evaluation import assign_folds
from landsure.training import PAPER_PARAMETERS, JointSVR, SvrParameters, generate_errors, search_svr
from landsure.training.descriptors import extract, parse
from landsure.training.projection import Projection


def search(descriptor: str, threads: int) -> None:
    """Both get the same inputs, which have been through the PCA, and the same folds."""
    from joblib import parallel_config

    samples = generate_errors(datasets.load(DATA / "helen" / "trainset")[:460], "nose")
    block = extract(parse(descriptor, "nose"), samples)[0]
    inputs, targets = Projection.fit(block)(block), samples.confidence("nose")
    grid = {
        name: list(dict.fromkeys(getattr(candidate, name) for candidate in PAPER_PARAMETERS))
        for name in ("kernel", "C", "epsilon")
    }
    folds = PredefinedSplit(assign_folds(samples.groups))
    peer = GridSearchCV(SVR(), grid, cv=folds, n_jobs=threads, refit=False)

    def timed(call):
        wall, cpu = time.perf_counter(), time.process_time()
        return call(), time.perf_counter() - wall, time.process_time() - cpu

    with threadpool_limits(threads):
        scores, *ours = timed(
            lambda: search_svr([inputs], targets, samples.groups, threads=threads)
        )
    with threadpool_limits(1), parallel_config("threading"):  # libsvm releases the GIL
        _, *theirs = timed(lambda: peer.fit(inputs, targets))

    results = zip(peer.cv_results_["params"], peer.cv_results_["mean_test_score"], strict=True)
    gap = max(abs(scores[SvrParameters(**parameters)] - r2) for parameters, r2 in results)
    print(f"{inputs.shape[0]:,} samples of {inputs.shape[1]:,} values, {threads} threads")
    for clock, a, b in zip(("elapsed", "processor"), ours, theirs, strict=True):
        print(f"{clock} time: landsure {a:.1f} s, GridSearchCV {b:.1f} s, {b / a:.1f}x")
    print(f"landsure chose {next(iter(scores))}; no R² differs by over {gap:.0e}")
    if next(iter(scores)) != SvrParameters(**peer.best_params_):
        sys.exit(f"but GridSearchCV chose {peer.best_params_}")
    print("GridSearchCV chose the same")


def memory(descriptor: str, threads: int) -> None:
    trainer = JointSVR(KEY_POINTS, descriptor, copies=14, threads=threads)
    trainer.fit(datasets.load(DATA / "helen" / "trainset"))
    usage = resource.getrusage(resource.RUSAGE_SELF)
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    samples = trainer.checker_.model.about["training_samples"]
    print(
        f"{samples:,} samples: {peak / 1e9:.2f} GB, {time.process_time():.0f} s of processor time"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["search", "memory"])
    parser.add_argument("--descriptor", default="sift:32:4")
    parser.add_argument("--threads", type=int, default=2)
    args = parser.parse_args()
    {"search": search, "memory": memory}[args.what](args.descriptor, args.threads)
