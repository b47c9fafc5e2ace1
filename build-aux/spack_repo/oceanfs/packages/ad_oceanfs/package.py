import pathlib
import shutil
from typing import List

from spack_repo.builtin.build_systems.autotools import AutotoolsPackage

from spack.package import *

TOP: pathlib.Path = pathlib.Path(__file__).resolve().parents[5]


class AdOceanfs(AutotoolsPackage):
    """Fast MPI-IO for OceanFS and other POSIX file systems. This is liboceanfs, which
    oceanfs-run preloads into programs of the MPI that it was built for, and the tools."""

    # There is no address to fetch from: the source is the tree that this recipe lies in.
    has_code: bool = False
    force_autoreconf: bool = True

    version((TOP / "ad_oceanfs/report/version.h").read_text().split('"')[1])

    requires("platform=linux")

    depends_on("c", type="build")
    depends_on("autoconf@2.69:", type="build")
    depends_on("automake@1.14:", type="build")
    depends_on("libtool", type="build")
    depends_on("m4", type="build")
    depends_on("pkgconfig", type="build")
    depends_on("mpi@3.1:")
    depends_on("python@3.6:", type="run")  # for oceanfs-report

    sanity_check_is_file: List[str] = ["bin/oceanfs-run", "lib/liboceanfs.so"]

    def patch(self) -> None:
        """Copies the source to the stage, without what a build in that tree has left."""
        stage = pathlib.Path(self.stage.source_path)
        products = shutil.ignore_patterns(".deps", ".libs", "*.la", "*.lo", "*.o", "autotools")
        for name in ("Makefile.am", "NEWS", "README.md", "configure.ac"):
            shutil.copy(TOP / name, stage)
        for name in "ad_oceanfs build-aux doc examples preload test tools".split():
            shutil.copytree(TOP / name, stage / name, ignore=products, copy_function=shutil.copy)

    def configure_args(self) -> List[str]:
        mpi = self.spec["mpi"]
        # The Fortran compiler and HDF5 serve only the tests. liboceanfs takes Fortran's calls anyway.
        return [
            f"MPICC={mpi.mpicc}",
            f"MPI_NAME={mpi.name}-{mpi.version}",
            f"--libdir={self.prefix.lib}",
            "--disable-fortran",
        ]

    def test_demo(self) -> None:
        """write and read through the driver on one rank"""
        run = Executable(self.prefix.bin.join("oceanfs-run"))
        run(self.prefix.bin.join("oceanfs-demo"), ".")
