from pathlib import Path

from spack.package import MesonPackage, conflicts, depends_on, license, variant, version


class Ucg(MesonPackage):
    """A collective engine on UCX, for unmodified Open MPI and MPICH programs."""

    # The checkout that holds this recipe.
    git = Path(__file__).resolve().parents[4].as_uri()

    license("BSD-3-Clause")
    version("main", branch="main")

    variant("mpi", default=True, description="The adapter for the MPI, ucg_run and ucg_perf")
    variant("ofi", default=False, description="The libfabric transport")
    variant("ucc", default=False, description="The component that hands calls to UCC")
    variant("simulator", default=False, description="ucg_sim")

    for tool in ("c", "cxx", "meson@1:", "pkgconfig", "help2man", "cli11", "nlohmann-json"):
        depends_on(tool, type="build")
    for library in ("ucx@1.13:", "hwloc@2.1:", "highway@1:", "fmt"):
        depends_on(library)
    depends_on("mpi", when="+mpi")
    depends_on("libfabric", when="+ofi")
    depends_on("ucc", when="+ucc")
    depends_on("simgrid@3.32:", when="+simulator")

    conflicts("%gcc@:11")

    def meson_args(self):
        arguments = [f"-D{name}={'enabled' if self.spec.satisfies('+' + name) else 'disabled'}"
                     for name in ("ofi", "ucc", "simulator")]
        arguments.append("-Dtuner=disabled")
        if self.spec.satisfies("+mpi"):
            return [*arguments, f"-Dmpi={self.spec['mpi'].prefix}"]
        return [*arguments, "-Dopenmpi=disabled", "-Dmpich=disabled"]
