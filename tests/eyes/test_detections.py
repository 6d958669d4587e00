from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from benchmarks.eye_data import detector
from landsure.errors import InputError
from landsure.eyes import Corpus, eye_error, read_detections, run_detector

BOX = "image,x0,y0,x1,y1"


@pytest.fixture
def read(tmp_path, corpus):
    def read(*lines, corpus=corpus):
        (tmp_path / "mine.csv").write_text("\n".join(lines), encoding="utf-8", newline="")
        return read_detections(tmp_path / "mine.csv", corpus)

    return read


@pytest.mark.parametrize(
    ("header", "cells", "box"),
    [
        ("x0,y0,x1,y1", "10,20,50,80", [10, 20, 50, 80]),
        ("x1,y1,x2,y2", "10,20,50,80", [10, 20, 50, 80]),
        ("xmin,xmax,ymin,ymax", "10,50,20,80", [10, 20, 50, 80]),
        ("x,y,width,height", "10,20,40,60", [10, 20, 50, 80]),
        ("center_x,center_y,radius", "30,50,20", [10, 30, 50, 70]),
        ("major_radius,minor_radius,angle,cx,cy", "30,20,1.570796,30,50", [10, 20, 50, 80]),
        ("major_radius,minor_radius,angle_degrees,cx,cy", "30,20,90,30,50", [10, 20, 50, 80]),
    ],
)
def test_outlines_become_boxes(read, header, cells, box):
    (run,) = read(f"image,{header}", f"3.jpg,{cells}")
    assert (run.name, run.gives_eyes) == ("mine", False)
    np.testing.assert_allclose(run.shapes[3], [box], atol=1e-4)
    assert sum(map(len, run.shapes)) == 1


def test_eyes_are_preferred_to_a_box(read):
    header = f"{BOX},left_eye_x,left_eye_y,right_eye_x,right_eye_y"
    (run,) = read(header, "3.jpg,0,0,9,9,3,4,6,4")
    assert run.gives_eyes
    assert run.shapes[3].tolist() == [[[3, 4], [6, 4]]]


def test_rows_are_grouped_by_setting_and_image(read):
    rows = "s9.jpg,0,0,9,9,0.5,a", "1.jpg,0,0,8,8,7,b", "0.jpg,0,0,7,7,-1,a", "s9.jpg,0,0,6,6,2,a"
    first, second, third = read(f"{BOX},score,setting", *rows, "2.jpg,,,,,,c")
    assert (first.setting, second.setting, third.setting) == ("a", "b", "c")
    assert first.shapes[59][:, 2].tolist() == [9, 6]
    assert (first.scores[0].tolist(), first.scores[59].tolist()) == ([-1], [0.5, 2])
    assert [sum(map(len, run.shapes)) for run in (first, second, third)] == [3, 1, 0]


def test_a_spreadsheets_file_reads_like_the_clean_one(read):
    (run,) = read(
        "\ufeffFile name;X0;Y0;X1;Y1;Confidence\r", "3.jpg;10,5;20;50;80;0,75\r", ";;;;;\r"
    )
    assert (run.shapes[3].tolist(), run.scores[3].tolist()) == ([[10.5, 20, 50, 80]], [0.75])


def test_a_file_without_rows_found_nothing(read):
    (run,) = read(BOX)
    assert list(map(len, run.shapes)) == [0] * 60


@pytest.mark.parametrize("name", ["faces/3.jpg", "./3.jpg", r"C:\work\Faces\3.JPG", "faces/3"])
def test_images_are_known_by_the_end_of_their_path(read, name):
    assert len(read(BOX, f"{name},0,0,9,9")[0].shapes[3]) == 1


def test_namesakes_need_their_folders(read, corpus):
    twins = replace(corpus, paths=[*corpus.paths[:-1], corpus.paths[-1].with_name("3.jpg")])
    assert len(read(BOX, "/old/scenes/3.jpg,0,0,9,9", corpus=twins)[0].shapes[59]) == 1
    with pytest.raises(InputError, match="give more of its path"):
        read(BOX, "3.jpg,0,0,9,9", corpus=twins)
    with pytest.raises(InputError, match=r"line 3.*namesake"):
        read(BOX, "faces/3.jpg,0,0,9,9", "other/3.jpg,0,0,9,9")


def test_rows_of_left_out_images_are_passed_over(read, corpus, tmp_path):
    partial = replace(corpus, left_out=(tmp_path / "profile.jpg",))
    assert not any(map(len, read(BOX, "profile.jpg,0,0,9,9", corpus=partial)[0].shapes))


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([BOX, "1.jpg,0,0,9,9", "0.jpg,50,50,20,20"], "line 3: the box is inverted"),
        (["image,x,y,w,h", "1.jpg,5,5,0,9"], "line 2: the box is empty"),
        ([BOX, "1.jpg,0,nan,9,9"], "line 2: y0 is empty or NaN"),
        ([f"{BOX},score", "1.jpg,0,0,9,9,"], "line 2: score is empty"),
        ([BOX, "1.jpg,0,top,9,9"], "line 2.*not a number"),
        ([BOX, "nobody.jpg,0,0,9,9"], "line 2: 'nobody.jpg' is not among"),
        ([BOX, ",0,0,9,9"], "line 2: '' is not among"),
        (["image,x,y,radius", "1.jpg,5,5,-1"], "line 2: the circle has a radius"),
        (["image,major_radius,minor_radius,angle,x,y", "1.jpg,3,2,90,5,5"], "angle_degrees"),
        ([f"{BOX},x2,y2", "1.jpg,0,0,9,9,5,5"], "found no header"),
        (["image,a,b", "1.jpg,0,0"], "a box .* a circle .* an ellipse .* eyes"),
    ],
)
def test_faults_name_their_line(read, lines, message):
    with pytest.raises(InputError, match=message):
        read(*lines)


@pytest.fixture
def portrait(tmp_path, astronaut, astronaut_points):
    Image.fromarray(astronaut[:256, 100:356]).save(tmp_path / "a.png")
    eyes = astronaut_points[None, :2] - [100, 0]
    return Corpus([tmp_path / "a.png"], [eyes], np.zeros(1, bool))


def test_any_callable_can_be_run(portrait):
    (run,) = run_detector(lambda image: [[0, 0, *image.shape[1:]]], portrait, "mine")
    assert (run.shapes[0].tolist(), run.preset) == ([[0, 0, 256, 3]], None)


def test_yunet_gives_its_boxes_and_its_eyes(portrait, data):
    pytest.importorskip("cv2")
    boxes, eyes = run_detector(detector("yunet"), portrait, "yunet")
    assert (boxes.preset, eyes.name, eyes.gives_eyes) == ("yunet", "yunet_eyes", True)
    assert eye_error(eyes.shapes[0], portrait.eyes[0]) < 0.15
