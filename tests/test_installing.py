"""The package works outside the checkout, installed from a wheel and from a git URL."""

import os
import subprocess
import sys

import pytest
from helpers import ROOT, WEATHER_TREE

EXAMPLE = "import rulestree as r; print(r.__file__); print(r.learn(r.load_dataset('weather'), target='Play'))"


def pip(command, *arguments):
    subprocess.run([sys.executable, "-m", "pip", command, "--no-deps", "--no-build-isolation", *arguments], check=True)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_example_runs_once_installed(source, tmp_path):
    pytest.importorskip("pip", reason="this environment has no pip")
    if source == "wheel":
        pip("wheel", "--wheel-dir", tmp_path, ROOT)
    elif not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    site = tmp_path / "site"
    pip("install", "--target", site, next(tmp_path.glob("*.whl")) if source == "wheel" else f"git+{ROOT.as_uri()}")
    environment = {**os.environ, "PYTHONPATH": str(site)}
    printed = subprocess.check_output([sys.executable, "-c", EXAMPLE], cwd=tmp_path, env=environment, text=True)
    assert printed.splitlines() == [str(site / "rulestree" / "__init__.py"), str(WEATHER_TREE)]
    assert (site / "rulestree" / "py.typed").exists() and not (site / "datasets").exists()
