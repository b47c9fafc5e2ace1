"""Takes a recipe through the steps of Spack's Autotools builder, without Spack. That shows whether
the recipe builds, and not whether Spack accepts its directives.

    spack-steps.py RECIPE STAGE PREFIX MPICC
"""

import os
import runpy
import subprocess
import sys
from types import ModuleType, SimpleNamespace


def module(name: str, **members: object) -> None:
    sys.modules[name] = ModuleType(name)
    vars(sys.modules[name]).update(members)


def directive(*arguments: object, **keywords: object) -> None:
    pass


recipe, stage, prefix, mpicc = sys.argv[1:]
module("spack.package", version=directive, requires=directive, depends_on=directive)
module("spack_repo.builtin.build_systems.autotools", AutotoolsPackage=SimpleNamespace)
package = runpy.run_path(recipe)["AdOceanfs"](
    stage=SimpleNamespace(source_path=stage),
    prefix=SimpleNamespace(lib=f"{prefix}/lib"),
    spec={"mpi": SimpleNamespace(mpicc=mpicc, name="some-mpi", version="1.2")},
)

os.mkdir(stage)
os.chdir(stage)
package.patch()
subprocess.check_call(["autoreconf", "-if"])
subprocess.check_call(["./configure", f"--prefix={prefix}", *package.configure_args()])
subprocess.check_call(["make", "-s", f"-j{os.cpu_count()}"])
subprocess.check_call(["make", "-s", "install"])
for name in package.sanity_check_is_file:
    os.stat(f"{prefix}/{name}")
