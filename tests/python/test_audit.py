"""A small seeded audit: random models with no settings but a line's mesh, against brute force."""

import sys
import time
from pathlib import Path

import pytest

from feedkill._command import executable

sys.path.insert(0, str(Path(__file__).parents[2] / "benches"))

from conftest import PATIENCE_SECONDS

from audit import CONFIDENT, judge
from binary import Feedkill
from random_models import FAMILIES


@pytest.fixture(scope="module")
def verdicts(tmp_path_factory):
    scratch = tmp_path_factory.mktemp("audit")
    feedkill = Feedkill(scratch, time.monotonic() + 10 * PATIENCE_SECONDS, Path(executable()))
    numbers = range(2 * len(FAMILIES))
    return [judge(feedkill, 0, number, {"size": "256x1"}, PATIENCE_SECONDS) for number in numbers]


def test_confident_labels_agree_with_brute_force(verdicts):
    assert [it for it in verdicts if it.confidence >= CONFIDENT and not it.agrees] == []


def test_most_labels_are_confident_and_many_are_patterns(verdicts):
    confident = [it for it in verdicts if it.confidence >= CONFIDENT]
    assert len(confident) >= 0.85 * len(verdicts)
    assert {"uniform", "periodic"} < {it.label for it in confident}
    assert {"noise", "bump", "wave"} <= {it.found_from for it in confident}
