"""The README's examples run as written, and the manual's links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from PIL import Image

from landsure.cli import main
from landsure.datasets import write_pts

ROOT = Path(__file__).parents[1]
README = (ROOT / "README.md").read_text(encoding="utf-8")


def test_the_python_example_prints_what_its_comments_say(capsys):
    pytest.importorskip("cv2")
    (code,) = re.findall(r"```python\n(.*?)```", README, re.DOTALL)
    exec(code, {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"^print.*  # (.*)$", code, re.M)


def test_the_commands_succeed(tmp_path, monkeypatch, astronaut, astronaut_points):
    pytest.importorskip("cv2")
    (tmp_path / "faces").mkdir()
    Image.fromarray(astronaut).save(tmp_path / "faces" / "photo.jpg")
    write_pts(tmp_path / "faces" / "photo.pts", astronaut_points)
    shutil.copytree(tmp_path / "faces", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    commands = re.findall(r"^landsure ((?:check|detect|audit) .*)$", README, re.M)
    assert [main(shlex.split(command, comments=True)) for command in commands] == [0, 0, 0]
    assert (tmp_path / "checked.png").exists()
    assert (tmp_path / "audit" / "report.html").exists()


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name
)
def test_links_lead_to_files_and_headings(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)$", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
