import numpy as np

from landsure import Checker
from landsure.audit.scoring import Chunk, Settings, Wanted, score_chunk


def test_a_crowd_gets_only_the_pictures_that_are_wanted(tmp_path, photo, astronaut_points):
    path = tmp_path / "a.jpg"
    photo.save(path)
    points = astronaut_points + np.arange(20)[:, None, None]
    chunk = Chunk([(str(path), path.stat().st_size, 20)], points)
    settings = Settings(Checker.default(), 0.0928, 0.5, False)
    scores = score_chunk(settings, chunk, Wanted(-np.inf, 3))
    errors = scores.table["estimated_error"]
    order = np.argsort(-errors).tolist()
    assert list(scores.pictures) == order[:3]
    assert list(score_chunk(settings, chunk, Wanted(errors[order[2]], 9)).pictures) == order[:2]
