"""What the installed libraries offer, and what they bring into a rank."""

import re
import shutil
from pathlib import Path

import pytest

TOP = Path(__file__).resolve().parents[2]
ALLOWED = r"(ld-linux.*|lib(c|m|ucg|ucg_builtin|ucp|ucs|uct|hwloc|mpi|open-pal)|adapter_\w+)\.so.*"


def check_abi(build, prefix, **outcome):
    return build.run([TOP / "contrib/abi", "check", prefix], prefix, **outcome).stdout


@pytest.fixture
def edited(build, tmp_path):
    """An installation with the first `old` in its headers replaced."""
    def edit(header, old, new):
        path = shutil.copytree(build.prefix / "include", tmp_path / "include") / "ucg" / header
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new, 1))
        (tmp_path / "lib").mkdir()
        (tmp_path / "lib/libucg.so").symlink_to(build.lib / "libucg.so")
        return tmp_path
    return edit


def test_the_api_keeps_to_its_baseline(build):
    assert "changed" not in check_abi(build, build.prefix)


@pytest.mark.parametrize("header, old, new", [
    ("ucg.h", "} ucg_context_params_t;", "int more;\n} ucg_context_params_t;"),
    ("types.h", "UCG_OP_LAST", "UCG_OP_MORE, UCG_OP_LAST"),
])
def test_an_addition_passes(build, edited, header, old, new):
    assert "changed" not in check_abi(build, edited(header, old, new))


@pytest.mark.parametrize("header, old, new, named", [
    ("ucg.h", "uint32_t launcher_size;", "uint16_t launcher_size;", "launcher_size"),
    ("ucg.h", "uint32_t launcher_rank;", "int more; uint32_t launcher_rank;", "launcher_rank"),
    ("ucg.h", "} ucg_blocks_t;", "int more;\n} ucg_blocks_t;", "ucg_blocks_t"),
    ("ucg.h", "FIELD_ROOT = 1 << 3", "FIELD_ROOT = 1 << 30", "FIELD_ROOT"),
    ("ucg.h", "void ucg_request_free(", "void ucg_request_free(int more, ", "ucg_request_free"),
    ("ucg.h", "void ucg_request_free(", "void ucg_request_drop(", "ucg_request_free"),
    ("types.h", "UCG_OP_SUM,", "UCG_OP_MORE, UCG_OP_SUM,", "UCG_OP_SUM"),
])
def test_a_break_is_named(build, edited, header, old, new, named):
    assert named in check_abi(build, edited(header, old, new), succeeds=False)


def test_nothing_else_is_exported(build, tmp_path):
    headers = "".join(path.read_text() for path in (build.prefix / "include/ucg").glob("*.h"))
    public = "|".join([*re.findall(r"\b(ucg_\w+)\(", headers), "ucg_builtin_register"])
    libraries = list(build.lib.rglob("*.so"))
    assert len(libraries) >= 5
    for library in libraries:
        if library.name == "libucg.so":
            allowed = public
        elif library.name == "libucg_heap.so":
            allowed = (r"(m|c|re|aligned_)alloc|(posix_)?memalign|malloc_usable_size|free"
                       r"|ucg_malloc_heap_file")
        elif library.parent.name == "ucx":
            allowed = r"ucs_module_global_init|ucg_\w+"
        elif library.parent.name == "ucg":
            allowed = r"ucg_(mpi|adapter)_\w+|ucg_worker_main"
        elif library.parent.name == "openmpi":
            allowed = "mca_coll_ucg_component|ucg_mca_write_report"
        else:
            allowed = r"PMIx_Commit|P?MPI_\w+|dlsym|ucg_stub_lookups|__asan_default_options"
        names = build.run(["nm", "-Dgj", "--defined-only", library], tmp_path).stdout.split()
        assert names and [name for name in names if not re.fullmatch(allowed, name)] == [], library


@pytest.mark.parametrize("library", ["libucg.so", "ucx/libucg_builtin.so"])
def test_the_soname_has_a_version(build, tmp_path, library):
    shown = build.run(["objdump", "-p", build.lib / library], tmp_path).stdout
    assert re.search(rf"SONAME +{Path(library).name}\.\d+\n", shown)


def test_the_stub_needs_only_the_c_library(build, tmp_path):
    shown = build.run(["objdump", "-p", build.lib / "libucg_mpi.so"], tmp_path).stdout
    assert re.findall(r"NEEDED +(\S+)", shown) == ["libc.so.6"]


def test_a_rank_loads_only_what_the_design_allows(mpi):
    program = mpi.program("install/one_allreduce")
    run = mpi.run(2, ["env", "LD_DEBUG=files", "LD_DEBUG_OUTPUT=loads", program])
    assert [row["algorithm"] != "host" for row in run.rows("allreduce")] == [True]
    log = "".join(path.read_text() for path in mpi.folder.glob("loads.*"))
    loads = re.findall(r"file=(\S+) \[\d+\]; +(?:needed|dynamically loaded) by (.+) \[", log)
    ours = {Path(library) for _, library in loads if library.startswith(str(mpi.build.prefix))}
    # The log names only the first to ask for a library, which may be the host.
    needed = {name for library in ours for name in re.findall(
        r"NEEDED +(\S+)", mpi.build.run(["objdump", "-p", library], mpi.folder).stdout)}
    needed |= {Path(name).name for name, library in loads if Path(library) in ours}
    needed -= {mpi.library.name}
    assert {"libucp.so.0", "libucg_builtin.so.0"} <= needed
    assert [name for name in needed if not re.fullmatch(ALLOWED, name)] == []
