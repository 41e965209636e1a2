"""The fuzzers' seeds, and each input that has ever crashed a reader."""

import subprocess
from pathlib import Path

import pytest

import tenfold as tn
from verify.fuzzers.__main__ import FINDINGS
from verify.fuzzers.seeds import SEEDS

REPLAY = Path(tn.__file__).parents[2] / "bin/tenfold_fuzz_replay"


@pytest.mark.parametrize("target", SEEDS)
def test_each_input_is_read_or_refused(target, tmp_path):
    SEEDS[target](tmp_path)
    seeds = list(tmp_path.iterdir())
    assert seeds
    inputs = [*seeds, *FINDINGS.glob(f"{target}/*")]
    done = subprocess.run([REPLAY, target, *inputs], capture_output=True, text=True, timeout=60)
    assert done.returncode == 0, done.stdout[-200:] + done.stderr
    assert done.stdout.splitlines()[: len(seeds)] == [f"{seed} is read" for seed in seeds]
