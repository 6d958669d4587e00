import math

import pytest

from landsure.datasets import read_table
from landsure.datasets.table import path_cell, text_cell
from landsure.datasets.text import MAX_LINE_CHARS
from landsure.errors import InputError


def rows(path):
    return [
        (row["image"], *row.numbers(["eye_x", "y"])) for row in read_table(path, ["image", "y"])
    ]


@pytest.mark.parametrize(
    "text",
    [
        "image,eye_x,y\né.jpg,1.5,1234\n",
        "image;eye_x;y\né.jpg;1,5;1234\n;;\n",
        "image;eye_x;y\né.jpg;1,5;1.234,0\n",
        'image,eye_x,y\né.jpg,"1,5",1234\n',
        'image,eye_x,y\né.jpg,1.5,"1,234"\n',
        "image\teye_x\ty\né.jpg\t1.5\t1234\n",
        "sep=;\nMy faces, 2024\n\nY;Eye X ;IMAGE;\n1234;1.5; é.jpg;\n",
        "image, eye_x, y\né.jpg, 1.5, 1.234e3\n",
    ],
)
def test_tables_as_they_are_saved(put, resave, text):
    assert rows(put("a.csv", resave(text))) == [("é.jpg", 1.5, 1234)]


def test_three_decimals_after_a_comma(put):
    assert rows(put("a.csv", "image;eye_x;y\na;101,250;12,500\n")) == [("a", 101.25, 12.5)]


@pytest.mark.parametrize("cell", ["", "NaN", "n/a", "NA"])
def test_missing_number(put, cell):
    assert math.isnan(rows(put("a.csv", f"image,eye_x,y\na,{cell},2\n"))[0][1])


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("a;1,234;5\n", "line 2: '1,234' in column eye_x may have a decimal mark or a thousands"),
        ("a;1.234;5,5\n", "line 2: '1.234' in column eye_x may have"),
        ('"a\nb";1;2\nc;#REF!;2\n', "line 4: '#REF!' in column eye_x is not a number"),
        ("a;1;2;3\n", "line 2: the row has 4 cells"),
        ("a;1;2\nb;1", "line 3: the row has 2 cells"),
        ('a;1;"2\nb;1;2\n', "line 2: a quotation mark is never closed"),
        (b"a;1;2\n\xe9;1;2\n", "line 3: this is not UTF-8"),
        pytest.param("a" * (MAX_LINE_CHARS + 1), "line 2: the line has over", id="long"),
    ],
)
def test_bad_rows_name_the_line(put, body, message):
    body = body.encode() if isinstance(body, str) else body
    with pytest.raises(InputError, match=f"a.csv, {message}"):
        rows(put("a.csv", b"image;eye_x;y\n" + body))


def test_bad_headers(put):
    with pytest.raises(InputError, match=r"no header .* image, y"):
        rows(put("a.csv", "name,x\n"))
    with pytest.raises(InputError, match="line 1: two columns are named 'y'"):
        rows(put("a.csv", "image,y,Y\n"))


@pytest.mark.parametrize("text", ["=1+1", "+a", "-a", "@a", "\t=a", " =a"])
def test_cells_are_never_formulas(text):
    assert text_cell(text) == "'" + text
    assert path_cell(text) == "./" + text


def test_harmless_cells_are_unchanged():
    assert [text_cell("-1"), text_cell("a=b"), path_cell("a/=b")] == ["-1", "a=b", "a/=b"]
