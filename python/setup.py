"""Builds the extension against the UCG that pkg-config finds."""

import shlex
import subprocess
import sys
from pathlib import Path

from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CppExtension


def ucg(question: str) -> list[str]:
    answer = subprocess.run(["pkg-config", question, "ucg"], stdout=subprocess.PIPE, text=True)
    if answer.returncode != 0:
        sys.exit("ucg_torch: install UCG first, and put its lib/pkgconfig on PKG_CONFIG_PATH")
    return shlex.split(answer.stdout)


def sources(pattern: str) -> list[str]:
    return sorted(map(str, Path("src").glob(pattern)))


(libdir,) = ucg("--variable=libdir")
setup(
    version=ucg("--modversion")[0],
    ext_modules=[CppExtension(
        "ucg_torch._C", sources("*.cpp"), depends=sources("*.hpp"),
        extra_compile_args=["-std=c++20", "-g0", "-fvisibility=hidden", *ucg("--cflags")],
        library_dirs=[libdir], libraries=["ucg"], runtime_library_dirs=[libdir])],
    cmdclass={"build_ext": BuildExtension})
