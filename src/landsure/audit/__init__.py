"""Audit a data set: rank its faces by how wrong their labels look, and show the worst."""

from landsure.audit.pipeline import run
from landsure.audit.results import Summary

__all__ = ["Summary", "run"]
