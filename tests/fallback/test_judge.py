import numpy as np

from landsure import Checker
from landsure.fallback.judge import MAX_DRIFT, Judge, drift
from landsure.geometry import DEFAULT_TOLERANCE


def test_a_face_draws_its_points_back(astronaut, astronaut_points):
    assert drift(astronaut, astronaut_points) < MAX_DRIFT
    astronaut_points[2:] = np.nan
    assert drift(astronaut, astronaut_points) < MAX_DRIFT


def test_points_on_no_face_are_refused_however_lax_the_threshold(astronaut_points):
    blank = np.full((512, 512), 90, np.uint8)
    blank[::2] = 100
    report = Judge(AlwaysContent(), DEFAULT_TOLERANCE, None)(blank, astronaut_points, confirm=True)
    assert not report.ok and report.failure_probability == 1
    assert "no face" in report.reason


def test_without_confirmation_the_checker_decides(astronaut_points):
    judge = Judge(AlwaysContent(), DEFAULT_TOLERANCE, None)
    assert judge(np.zeros((512, 512), np.uint8), astronaut_points, confirm=False).ok


class AlwaysContent:
    def check(self, *arguments, **options):
        report = Checker.default().check(*arguments, **options)
        report.ok = True
        return report
