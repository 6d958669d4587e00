import pytest

from landsure.evaluation import evaluate, generate_errors
from landsure.training import IndividualSVR


@pytest.fixture(scope="package")
def checker(helen):
    return IndividualSVR(["left_eye", "nose"], "hog:64").fit(helen.take(slice(80))).checker_


@pytest.fixture(scope="package")
def unseen(helen):
    return helen.take(slice(80, None))


@pytest.fixture(scope="package")
def evaluation(checker, unseen):
    return evaluate(checker, generate_errors(unseen), resamples=0)
