"""Installs ucg_torch into the build folder, as the manual says, and runs jobs with it."""

import os
import shutil
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
TOP = HERE.parents[1]


@pytest.fixture(scope="session")
def installed(build):
    if not build.torch_python:
        pytest.skip("built without -Dtest_python")
    folder = build.folder / "test/torch"
    # The copy keeps its files' times, so only what has changed is compiled again.
    shutil.copytree(TOP / "python", folder / "python", dirs_exist_ok=True,
                    ignore=shutil.ignore_patterns("build", "*.egg-info"))
    headers = Path(build.torch_python).parents[1] / "include"
    build.run([build.torch_python, "-m", "pip", "install", "--no-build-isolation", "--no-deps",
               "--no-index", "--upgrade", "--target", "packages", "./python"], folder,
              {"PKG_CONFIG_PATH": build.lib / "pkgconfig", "MAX_JOBS": os.cpu_count(),
               "CPPFLAGS": f"-Wall -Wextra -Werror -isystem {headers}"}, limit=900)
    return folder / "packages"


class Torch:
    """`settings` are the UCX_BUILTIN_ variables, without that prefix."""

    def __init__(self, build, packages, folder):
        self.build, self.packages, self.folder = build, packages, folder
        self.torchrun = [build.torch_python, "-m", "torch.distributed.run"]

    def run(self, command, settings=None, limit=90, **outcome):
        settings = {"REPORT": self.folder / "report.%r.json"} | (settings or {})
        env = {"PYTHONPATH": f"{self.packages}:{HERE / 'scenarios'}", "OMP_NUM_THREADS": 1,
               "GLOO_SOCKET_IFNAME": "lo", "PYTHONDONTWRITEBYTECODE": 1}
        env |= {f"UCX_BUILTIN_{name}": value for name, value in settings.items()}
        return self.build.run(command, self.folder, env, limit=limit, **outcome)

    def scenario(self, name, ranks, settings=None, **outcome):
        """Runs the function `module.function` of the folder `scenarios` on each rank."""
        return self.run([self.build.torch_python, "-m", "ranks", name, ranks], settings, **outcome)


@pytest.fixture
def torch(build, installed, tmp_path):
    return Torch(build, installed, tmp_path)
