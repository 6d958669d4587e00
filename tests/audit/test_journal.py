import contextlib
import os
import signal
import sqlite3
import subprocess
import sys

import pytest

from landsure import audit
from landsure.audit import scoring
from landsure.audit.journal import FORMAT, open_journal
from landsure.datasets.locate import AUDIT_JOURNAL
from landsure.errors import InputError, LandsureError

CHILD = """
import os, resource, signal, sys
from landsure.audit import journal
from landsure.cli import main

def after_five_chunks(number):
    put, calls = journal.Journal.put, []
    def put_and_signal(*args):
        put(*args)
        calls.append(None)
        if len(calls) == 5:
            signal.raise_signal(number)
    journal.Journal.put = put_and_signal

signal.signal(signal.SIGINT, signal.default_int_handler)
{trouble}
sys.exit(main(sys.argv[1:]))
"""


def outputs(summary):
    return [path.read_bytes() for path in (summary.results, summary.report, summary.fixed_labels)]


@pytest.mark.parametrize(
    ("trouble", "status"),
    [
        ("after_five_chunks(signal.SIGINT)", 130),
        ("after_five_chunks(signal.SIGKILL)", -signal.SIGKILL),
        # A limit on the size of files makes writes fail as a full disk does.
        ("resource.setrlimit(resource.RLIMIT_FSIZE, (26_000, 26_000))", 2),
        ("resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))", 2),
    ],
    ids=["ctrl-c", "kill", "full journal", "full report"],
)
def test_running_again_resumes(drifting, tmp_path, trouble, status):
    out = tmp_path / "out"
    command = [
        "-c",
        CHILD.format(trouble=trouble),
        "audit",
        drifting,
        "-o",
        out,
        "--fix",
        "--quiet",
    ]
    child = subprocess.run([sys.executable, *command], capture_output=True, text=True)
    assert child.returncode == status, child.stderr
    assert len(child.stderr.splitlines()) <= 1
    assert not (out / "report.html").exists()
    (out / ".results.csv.0123abcd.partial").write_text("left by a kill")

    resumed, whole = (
        audit.run(drifting, out, fix=True),
        audit.run(drifting, tmp_path / "b", fix=True),
    )
    assert resumed.resumed > whole.resumed == 0
    assert outputs(resumed) == outputs(whole)
    assert sorted(os.listdir(out)) == sorted(os.listdir(tmp_path / "b"))


def test_changed_inputs_and_settings_are_scored_again(drifting, tmp_path, rows):
    out = tmp_path / "out"
    audit.run(drifting, out)
    assert audit.run(drifting, out).resumed == 48
    (drifting.parent / "0.jpg").write_text("spoiled")
    drifting.write_text(drifting.read_text().replace("\n47.jpg,", "\n47.jpg,9"))
    summary = audit.run(drifting, out)
    assert 0 < summary.resumed < 48
    assert rows(summary.results) == rows(audit.run(drifting, tmp_path / "fresh").results)
    assert audit.run(drifting, out, tolerance=0.04).resumed == 0


def test_a_failed_read_is_tried_again(drifting, tmp_path, monkeypatch):
    def fail(path, size):
        raise OSError(5, "Input/output error")

    with monkeypatch.context() as patch:
        patch.setattr(scoring, "read_photo", fail)
        assert audit.run(drifting, tmp_path / "out").unscored == 49
    assert audit.run(drifting, tmp_path / "out").unscored == 1


def test_another_data_sets_audit_is_kept(drifting, tmp_path):
    out = tmp_path / "out"
    before = audit.run(drifting, out).results.read_bytes()
    other = drifting.rename(drifting.with_name("other.csv"))
    with pytest.raises(InputError, match=r"holds the audit of .*labels\.csv.*--restart"):
        audit.run(other, out)
    assert (out / "results.csv").read_bytes() == before
    assert audit.run(other, out, restart=True).resumed == 0


def test_newer_and_damaged_journals(drifting, tmp_path):
    out = tmp_path / "out"
    audit.run(drifting, out)
    with contextlib.closing(sqlite3.connect(out / AUDIT_JOURNAL)) as database:
        database.execute(f"PRAGMA user_version = {FORMAT + 1}")
    with pytest.raises(InputError, match=f"format {FORMAT + 1}.*upgrade"):
        audit.run(drifting, out)
    (out / AUDIT_JOURNAL).write_bytes(b"damaged" * 1000)
    with pytest.raises(LandsureError, match=r"damaged.*--restart"):
        audit.run(drifting, out)
    assert audit.run(drifting, out, restart=True).faces == 49


def test_two_audits_cannot_share_a_folder(drifting, tmp_path):
    with (
        open_journal(tmp_path / AUDIT_JOURNAL, drifting, restart=False),
        pytest.raises(LandsureError, match="another audit"),
    ):
        audit.run(drifting, tmp_path, restart=True)


@pytest.mark.parametrize("name", ["results.csv", "fixed.csv"])
def test_an_edited_output_is_kept(drifting, tmp_path, name):
    out = tmp_path / "out"
    audit.run(drifting, out, fix=True)
    edited = (out / name).read_bytes().replace(b"1.jpg", b"1.png")
    (out / name).write_bytes(edited)
    with pytest.raises(InputError, match=f"{name} has been changed.*rename"):
        audit.run(drifting, out, fix=True)
    assert (out / name).read_bytes() == edited
    (out / name).rename(out / "mine.csv")
    assert audit.run(drifting, out, fix=True).resumed == 48
    (out / name).write_bytes(edited)
    audit.run(drifting, out, fix=True, restart=True)
    assert (out / name).read_bytes() != edited


def test_a_file_that_no_audit_wrote_is_kept(drifting, tmp_path):
    audit.run(drifting, tmp_path)
    (tmp_path / "fixed.csv").write_text("mine")
    assert audit.run(drifting, tmp_path).resumed == 48
    with pytest.raises(InputError, match=r"fixed\.csv"):
        audit.run(drifting, tmp_path, fix=True)
