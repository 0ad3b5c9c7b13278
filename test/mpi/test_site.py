"""UCG, loaded for a whole site, takes nothing away, and is never silently absent."""

import os
import shutil

import pytest

from driver import NO_LEAK_CHECK, ran, with_variable

STAYS_OUT = "UCG: the MPI library runs all collectives itself: "


def one_allreduce(mpi, settings=None, **launch):
    return mpi.run(2, [mpi.program("install/one_allreduce")], settings, **launch)


def lines_of_ucg(run):
    return [line for line in run.stderr.splitlines() if line.startswith("UCG")]


def has_report(run):
    return (run.folder / "report.0.json").exists()


def site_file(mpi, text):
    (mpi.folder / "ucx.conf").write_text(text)
    return {"UCX_CONFIG_DIR": mpi.folder}


@pytest.fixture
def component(mpi):
    if not mpi.has_component:
        pytest.skip("UCG is preloaded under this MPI")


def test_the_off_switch_loads_nothing_and_says_nothing(mpi):
    run = mpi.run(2, [mpi.program("mpi/libraries")], {"ENABLE": "n", "BCAST_ALGORITHM": 3})
    assert "libucg.so" not in run.stdout and "WARN" not in run.stdout
    assert run.stderr == "" and not has_report(run)


def test_the_off_switch_works_in_ucx_conf_and_a_user_can_overrule_it(ucg):
    site = site_file(ucg.mpi, "UCX_BUILTIN_ENABLE=n\nUCX_BUILTIN_ALLREDUCE_ALGORITHM=ring\n")
    run = one_allreduce(ucg.mpi, env=site)
    assert run.stderr == "" and "BUILTIN" not in run.stdout and not has_report(run)
    assert ran(one_allreduce(ucg.mpi, {"ENABLE": "y"}, env=site), "allreduce") == {"ring"}


def test_a_node_that_has_it_off_turns_it_off_for_the_job(mpi):
    site_file(mpi, "UCX_BUILTIN_ENABLE=n\n")
    (mpi.folder / "node").mkdir()
    shutil.move(mpi.folder / "ucx.conf", mpi.folder / "node")
    run = one_allreduce(mpi, wrap=with_variable(1, f"UCX_CONFIG_DIR={mpi.folder}/node"))
    assert lines_of_ucg(run) == [STAYS_OUT + "UCX_BUILTIN_ENABLE=n holds for some ranks"]
    assert not has_report(run)


@pytest.mark.parametrize("broken", [[0, 1], [1]], ids=["everywhere", "on one rank"])
def test_a_job_runs_on_the_host_if_the_engine_does_not_load(mpi, broken):
    copy = mpi.folder / "prefix"
    shutil.copytree(mpi.build.prefix, copy, symlinks=True,
                    ignore=shutil.ignore_patterns("libucg.so*", "share", "*worker*", "ucg_[ipst]*"))
    run = one_allreduce(mpi, ucg_run=False, wrap=lambda rank: [
        (copy if rank in broken else mpi.build.prefix) / "bin/ucg_run"])
    (line,) = lines_of_ucg(run)
    assert line.startswith(STAYS_OUT) and "libucg.so.0" in line and not has_report(run)


def test_an_unknown_variable_is_named_once(ucg):
    run = one_allreduce(ucg.mpi, {"SHORT_MAX_TX_SIZE": 1, "MEMCPY_MIN": "auto"})
    (line,) = lines_of_ucg(run)
    assert "no setting UCX_BUILTIN_SHORT_MAX_TX_SIZE;" in line and "WARN" not in run.stdout
    ucg.served(run, "allreduce")


def test_a_job_that_drops_the_stub_is_told_once(mpi):
    run = mpi.run(2, ["env", "-u", "LD_PRELOAD", mpi.program("install/one_allreduce")])
    (line,) = lines_of_ucg(run)
    assert "ended without UCG having started" in line and "LD_PRELOAD" in line


def test_a_script_whose_child_runs_on_ucg_is_told_nothing(ucg):
    script = f"true; {ucg.mpi.program('install/one_allreduce')}; /bin/true"
    run = ucg.mpi.run(2, ["bash", "-c", script], env=NO_LEAK_CHECK)
    ucg.served(run, "allreduce")
    assert run.stderr == ""


@pytest.mark.only("openmpi")
@pytest.mark.usefixtures("component")
@pytest.mark.parametrize("option, words", [
    (["coll", "^ucg"], "did not select UCG's component"),
    (["coll_tuned_priority", "95"], "mca_coll_tuned.so outranks UCG's component, and runs barrier"),
])
def test_a_component_that_loses_says_so(mpi, option, words):
    (line,) = lines_of_ucg(one_allreduce(mpi, options=["--mca", *option]))
    assert words in line


def test_the_hosts_own_tuning_file_is_named_until_it_is_adopted(ucg):
    mpi = ucg.mpi
    if mpi.is_intel:
        pytest.skip("Intel MPI has a format of its own")
    if mpi.name == "openmpi":
        (mpi.folder / "site").write_text("1\n2\n1\n1\n1\n0 4 0 0\n")
        variable = "coll_tuned_dynamic_rules_filename"
        env = {f"OMPI_MCA_{variable}": "site", "OMPI_MCA_coll_tuned_use_dynamic_rules": 1}
    else:
        # The file replaces the library's own tree, which it holds as a string.
        trees = [text for text in mpi.library.read_bytes().split(b"\0")
                 if b'{"collective=' in text and b"algorithm=MPIR_Iallreduce" in text]
        (mpi.folder / "site").write_bytes(trees[0][trees[0].index(b'{"collective='):])
        variable = "MPIR_CVAR_COLL_SELECTION_TUNING_JSON_FILE"
        env = {variable: "site"}
    (line,) = lines_of_ucg(one_allreduce(mpi, env=env))
    assert variable in line and "UCX_BUILTIN_RULES='site'" in line
    run = one_allreduce(mpi, {"RULES": "site"}, env=env)
    assert variable not in run.stderr and run.rows("allreduce")[-1]["rule"].startswith("site:")


@pytest.mark.parametrize("layout, settings, ranks_with_sharp, on_host", [
    ("2x1x1", {}, [0, 1], True),
    ("1x1x2", {}, [0, 1], False),
    ("2x1x1", {}, [1], False),
    ("2x1x1", {"REPRODUCIBLE": "y"}, [0, 1], False),
    ("2x1x1", {"ALLREDUCE_ALGORITHM": "ring"}, [0, 1], False),
])
def test_auto_leaves_calls_between_nodes_to_a_host_with_sharp(mpi, layout, settings,
                                                              ranks_with_sharp, on_host):
    env = {}
    if mpi.name == "openmpi":
        if not mpi.library.with_name("libucc.so.1").exists():
            pytest.skip("this Open MPI has neither UCC nor HCOLL")
        env = {"OMPI_MCA_coll_ucc_enable": 1, "OMPI_MCA_coll_ucc_priority": 100}
    sharp = mpi.build.preloading([mpi.build.folder / "test/mpi/libsharp_coll.so"])
    run = one_allreduce(mpi, {"LAYOUT": layout} | settings, env=env,
                        wrap=lambda rank: sharp if rank in ranks_with_sharp else [])
    (row,) = run.rows("allreduce")
    assert (row["algorithm"] == "host") == on_host
    assert (row["rule"] == "in-network collectives") == on_host


@pytest.mark.only("openmpi")
def test_a_program_with_ulfm_survives_a_dead_rank(mpi):
    if mpi.major < 5:
        pytest.skip("Open MPI 4 has no ULFM")
    run = mpi.run(3, [mpi.program("mpi/survives")], options=["--with-ft", "ulfm"], limit=60,
                  succeeds=None)
    assert run.stdout.count("2 survive\n") == 2, run
    (line,) = lines_of_ucg(run)
    assert line.startswith(STAYS_OUT) and "ULFM" in line


def test_the_doctor_finds_this_mpi_and_its_route(mpi):
    if mpi.build.sanitizer_runtime or mpi.has_standard_abi:
        pytest.skip("the doctor's own jobs lack the sanitizer, and try both ABIs of a library")
    doctor = [mpi.build.bin / "ucg_info", "--doctor"]
    path = {"PATH": f"{mpi.launcher.parent}:{os.environ['PATH']}"}
    blocks = mpi.build.run(doctor, mpi.folder, path).stdout.split("\n\n")
    assert "Single copy:" in blocks[0]
    (block,) = [it for it in blocks[1:] if mpi.library.samefile(it.splitlines()[0])]
    assert "runs all" in block
    assert ("component, " if mpi.has_component else "preloaded, ") in block
    assert "tcp/lo" in block and "Binding:" in block
