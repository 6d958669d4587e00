"""The experiments. Each leaves its result in a folder, and is skipped if that is there."""

import json
import math
import sys
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path

from benchmarks import wild
from benchmarks.paper.splits import Splits
from benchmarks.scoreboard import scoreboard
from landsure import KEY_POINTS, Checker, figures
from landsure.evaluation import Samples, evaluate, evaluate_points, generate_errors, plots
from landsure.files import atomic_write
from landsure.training import (
    CascadedSVR,
    IndividualSVR,
    JointSVR,
    Search,
    SvrParameters,
    SvrTrainer,
    Trial,
)

PAPER_POINTS = ("left_eye", "nose", "mouth_left")
FIVE_POINTS = ("left_eye", "right_eye", "nose", "mouth_left", "mouth_right")
JOINT_SAMPLES, SEARCH_SAMPLES = 10_000, 2300
CANDIDATES_SVR = SvrParameters("rbf", 0.5, 0.05)  # the middle of the paper's grid
DETECTORS = {"dlib": "Kazemi (dlib)", "clandmark": "Uricar (clandmark)"}


@dataclass
class Experiments:
    splits: Splits
    folder: Path
    seed: int
    exhaustive: bool
    threads: int
    with_detectors: bool

    def run(self) -> dict:
        """Every result, as plain values. The figures are written to the folder."""
        searched = {"C": CANDIDATES_SVR.C, "epsilon": CANDIDATES_SVR.epsilon, "errors": "point"}
        individual = self._train("individual", IndividualSVR, search=True, **searched)
        best = searched["descriptors"] = individual["about"]["descriptors"]
        copies = math.ceil(JOINT_SAMPLES / len(self.splits.train))
        subsets = searched | {"points": KEY_POINTS, "search": ["subsets", "svr"]}
        three = searched | {"points": PAPER_POINTS, "search": ["svr"]}
        models = {
            "individual": individual,
            "joint-best": self._train("joint-best", JointSVR, **subsets),
            "cascade-best": self._train("cascade-best", CascadedSVR, **subsets),
            "joint-three": self._train("joint-three", JointSVR, copies=copies, **three),
            "cascade-three": self._train("cascade-three", CascadedSVR, **three),
        }
        for kind in (IndividualSVR, JointSVR, CascadedSVR):
            models[f"{kind.method}-default"] = self._train(f"{kind.method}-default", kind)
        whole = [name for name in models if not name.startswith("individual")]
        results = {
            "models": models,
            "points": {
                name: self._once(f"{name}-test", self._test_points, name)
                for name in ("individual", "individual-default")
            },
            "faces": {name: self._once(f"{name}-test", self._test, name) for name in whole},
        }
        searches = {
            f"{method.capitalize()}, generated": _trials(models[f"{method}-best"], "subsets")
            for method in ("joint", "cascade")
        }
        if self.with_detectors:
            results["scoreboard"] = {
                name: self._once(f"{name}-scoreboard", lambda n: scoreboard(self._load(n)), name)
                for name in whole
                if not name.endswith("best")  # those may need points that most detectors lack
            }
            searches |= {f"Joint, {t}": self._subsets_on(d, best) for d, t in DETECTORS.items()}
        results["subsets"] = {k: [t.to_dict() for t in trials] for k, trials in searches.items()}
        figures.save_figure(plots.plot_subsets(searches), self.folder / "subsets.png")
        self._plot_rates()
        return results

    def _once(self, name: str, experiment: Callable[..., dict], *arguments) -> dict:
        path = self.folder / f"{name}.json"
        if not path.exists():
            print(f"running {name}", file=sys.stderr)
            text = json.dumps(experiment(*arguments))
            with atomic_write(path) as file:
                file.write(text.encode())
        return json.loads(path.read_bytes())

    def _load(self, name: str) -> Checker:
        return Checker.load(self.folder / f"{name}.npz")

    def _settings(self) -> dict:
        return {
            "checkpoint": self.folder / "search.json",
            "threads": self.threads,
            "progress": True,
        }

    def _train(self, name: str, kind: type[SvrTrainer], **parameters) -> dict:
        def train() -> dict:
            trainer = kind(
                random_state=self.seed, exhaustive=self.exhaustive, **self._settings(), **parameters
            )
            trainer.fit(self.splits.train, X_val=self.splits.validation)
            trainer.checker_.save(self.folder / f"{name}.npz")
            trials = {k: [t.to_dict() for t in ranked] for k, ranked in trainer.trials_.items()}
            return {"about": dict(trainer.checker_.model.about), "trials": trials}

        return self._once(name, train)

    def _test_points(self, name: str) -> dict:
        checker, seed = self._load(name), self.seed + 2
        rows = evaluate_points(checker, self.splits.test, seed=seed, threads=self.threads)
        return {point: asdict(scores) for point, scores in rows.items()}

    def _test_samples(self) -> Samples:
        return generate_errors(self.splits.test, seed=self.seed + 2)

    def _test(self, name: str) -> dict:
        return evaluate(self._load(name), self._test_samples(), threads=self.threads).to_dict()

    def _subsets_on(self, detector: str, descriptors: dict[str, str]) -> list[Trial]:
        """Figure 8's panel for a real detector. Nothing is chosen by it."""
        points = KEY_POINTS if detector == "dlib" else FIVE_POINTS
        train = generate_errors(self.splits.train, seed=self.seed)
        search = Search(
            None if self.exhaustive else CANDIDATES_SVR, seed=self.seed, **self._settings()
        )
        return search.joint_subsets(
            train.at_most(SEARCH_SAMPLES, self.seed),
            _detections(detector),
            {point: descriptors[point] for point in points},
        )

    def _plot_rates(self) -> None:
        """Figures 6 and 7, for the model that the paper shows in them."""
        sets = {"Generated errors": self._test_samples()}
        if self.with_detectors:
            sets |= {title: _detections(detector) for detector, title in DETECTORS.items()}
        checker = self._load("joint-three")
        results = {
            title: evaluate(checker, samples, resamples=0, threads=self.threads)
            for title, samples in sets.items()
        }
        figures.save_figure(plots.plot_tolerances(results), self.folder / "tolerances.png")
        figures.save_figure(plots.plot_thresholds(results), self.folder / "thresholds.png")


def _trials(model: dict, search: str) -> list[Trial]:
    return [Trial.from_dict(trial) for trial in model["trials"][search]]


def _detections(detector: str) -> Samples:
    found = wild.detections(detector, all_points=True)
    return Samples.of(list(zip(found.images, found.points, strict=True)), found.truth, found.names)
