"""The scores of finished chunks, kept in the output folder so that an audit can resume.

An SQLite file whose `user_version` is its format. In format 1, table `audit` holds the data set's
path; `chunks` holds each chunk's key, its `SCORE` records, and its reasons as JSON; and `outputs`
holds the name and SHA-256 of each file that the audit wrote, with NULL while it is being written.
"""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import sqlite3
import time
from collections.abc import Collection, Iterator
from pathlib import Path

import numpy as np

from landsure.audit.scoring import SCORE, Scores
from landsure.errors import InputError, LandsureError

FORMAT = 1

_SECONDS_BETWEEN_COMMITS = 0.5


class Journal:
    """Stores scores under a chunk's key. A kill loses at most the last half second's."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self._commit_after = 0.0

    def get(self, key: bytes) -> Scores | None:
        query = "SELECT scores, reasons FROM chunks WHERE key = ?"
        found = self._database.execute(query, [key]).fetchone()
        return found and Scores(np.frombuffer(found[0], SCORE), dict(json.loads(found[1])))

    def put(self, key: bytes, scores: Scores) -> None:
        values = key, scores.table.tobytes(), json.dumps(list(scores.reasons.items()))
        self._database.execute("INSERT OR REPLACE INTO chunks VALUES (?, ?, ?)", values)
        if time.monotonic() >= self._commit_after:
            self._database.commit()
            self._commit_after = time.monotonic() + _SECONDS_BETWEEN_COMMITS

    def keep_only(self, keys: Collection[bytes]) -> None:
        """Forget chunks whose inputs have changed, and commit."""
        stored = self._database.execute("SELECT key FROM chunks").fetchall()
        stale = [row for row in stored if row[0] not in keys]
        self._database.executemany("DELETE FROM chunks WHERE key = ?", stale)
        self._database.commit()

    def wrote(self, path: Path) -> bool:
        """Whether a file is as this audit left it, so that replacing it loses nobody's work."""
        query = "SELECT digest FROM outputs WHERE name = ?"
        found = self._database.execute(query, [path.name]).fetchone()
        return found in ((None,), (_digest(path),))

    @contextlib.contextmanager
    def writing(self, path: Path) -> Iterator[None]:
        """Record the file that the block writes. One that a kill interrupts stays the audit's."""
        self._record(path.name, None)
        yield
        self._record(path.name, _digest(path))

    def _record(self, name: str, digest: bytes | None) -> None:
        self._database.execute("INSERT OR REPLACE INTO outputs VALUES (?, ?)", [name, digest])
        self._database.commit()


def _digest(path: Path) -> bytes:
    digest = hashlib.sha256()
    with open(path, "rb") as file:
        while block := file.read(2**20):
            digest.update(block)
    return digest.digest()


@contextlib.contextmanager
def open_journal(path: Path, dataset: Path, restart: bool) -> Iterator[Journal]:
    """Open or create the journal, and keep other audits out of it until the block ends.

    Raises:
        InputError: It belongs to another data set or format, and `restart` is not set.
        LandsureError: It is in use, damaged, or cannot be written.
    """
    try:
        with contextlib.closing(_connect(path, restart)) as database:
            _claim(database, path.parent, os.fsencode(os.path.realpath(dataset)))
            try:
                yield Journal(database)
            finally:
                database.commit()
    except sqlite3.OperationalError as error:
        if "locked" in str(error):
            raise LandsureError(f"another audit is writing to {path.parent}") from None
        raise LandsureError(
            f"cannot write {path} ({error}); check the folder's free space and permissions, "
            "and run the same command to resume"
        ) from error
    except sqlite3.DatabaseError as error:
        raise LandsureError(f"{path} is damaged ({error}); start anew with --restart") from error


def _connect(path: Path, restart: bool) -> sqlite3.Connection:
    database = sqlite3.connect(path, timeout=1)
    try:
        database.execute("PRAGMA locking_mode = EXCLUSIVE")
        database.execute("BEGIN EXCLUSIVE")
        if restart:
            for table in ("audit", "chunks", "outputs"):
                database.execute(f"DROP TABLE IF EXISTS {table}")
            database.execute("PRAGMA user_version = 0")
    except sqlite3.DatabaseError as error:
        database.close()
        if not restart or isinstance(error, sqlite3.OperationalError):
            raise
        path.unlink()
        return _connect(path, restart=False)
    return database


def _claim(database: sqlite3.Connection, folder: Path, dataset: bytes) -> None:
    (version,) = database.execute("PRAGMA user_version").fetchone()
    if version == 0:
        database.execute("CREATE TABLE audit (dataset BLOB)")
        database.execute("CREATE TABLE chunks (key BLOB PRIMARY KEY, scores BLOB, reasons TEXT)")
        database.execute("CREATE TABLE outputs (name TEXT PRIMARY KEY, digest BLOB) WITHOUT ROWID")
        database.execute("INSERT INTO audit VALUES (?)", [dataset])
        database.execute(f"PRAGMA user_version = {FORMAT}")
    elif version != FORMAT:
        raise InputError(
            f"{folder} holds an audit in format {version}, and this landsure reads {FORMAT}: "
            "upgrade landsure, choose another folder, or replace it with --restart"
        )
    (audited,) = database.execute("SELECT dataset FROM audit").fetchone()
    if audited != dataset:
        raise InputError(
            f"{folder} holds the audit of {os.fsdecode(audited)}: "
            "choose another folder, or replace it with --restart"
        )
    database.commit()
