"""Adds the generated ROS messages to a pip build, by driving the CMake project that colcon uses."""

import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from importlib.util import find_spec
from pathlib import Path

from setuptools import Distribution, Extension, setup
from setuptools.command.build_ext import build_ext

NAME = "action_understanding"
ROOT = Path(__file__).resolve().parent


def ros_prefix() -> Path | None:
    """Return where the ROS build wheels are installed, or None if messages cannot be built."""
    spec = find_spec("ament_package")
    prefix = Path(spec.origin).parents[4] if spec and spec.origin else None
    # A sourced ROS installation has ament_package too, but its users build with colcon.
    if prefix is None or not any(prefix.glob("lib/*/site-packages/ros_ament_cmake-*.dist-info")):
        return None
    if not (shutil.which("c++") and Path(sysconfig.get_path("include"), "Python.h").exists()):
        print("No C++ compiler or no Python headers: leaving out the messages", file=sys.stderr)
        return None
    return prefix


class BuildMessages(build_ext):
    """Builds the messages, their libraries, the nodes' executables and the ament index."""

    def run(self) -> None:
        installed = Path(self.build_temp).resolve() / "install"
        shutil.rmtree(installed, ignore_errors=True)
        with tempfile.TemporaryDirectory() as build:
            self.run_cmake(build, installed)

        # In a development install the checkout is the package, so the messages go there.
        package = Path(ROOT if self.editable_mode else self.build_lib, NAME)
        generated = installed / "python" / NAME
        for folder in ("msg", "action"):
            shutil.rmtree(package / folder, ignore_errors=True)
            shutil.copytree(
                generated / folder, package / folder, ignore=shutil.ignore_patterns("*.c", "*.pyc")
            )
        for module in generated.glob("*.so"):
            # Writing into a library that a running process has loaded would crash that process.
            (package / module.name).unlink(missing_ok=True)
            shutil.copy(module, package)

        self.distribution.data_files[:] = [
            (str(path.parent.relative_to(installed)), [os.path.relpath(path)])
            for top in ("lib", "share")
            for path in sorted((installed / top).rglob("*"))
            if path.is_file() and path.suffix != ".cmake"
        ]

    def run_cmake(self, build: str, installed: Path) -> None:
        prefix = str(ros_prefix())
        environment = {**os.environ, "AMENT_PREFIX_PATH": prefix, "CMAKE_PREFIX_PATH": prefix}
        options = {
            "BUILD_TESTING": "OFF",
            "CMAKE_INSTALL_PREFIX": installed,
            "INSTALL_PYTHON_CODE": "OFF",
            "PYTHON_INSTALL_DIR": "python",
            "Python3_EXECUTABLE": sys.executable,
        }
        definitions = [f"-D{name}={value}" for name, value in options.items()]
        for step in (
            ["-S", str(ROOT), "-B", build, "-G", "Ninja", "-Wno-dev", *definitions],
            ["--build", build, "--target", "install/strip"],
        ):
            subprocess.run(["cmake", *step], env=environment, check=True)


class WithMessages(Distribution):
    """A distribution whose data files are known only once `BuildMessages` has run."""

    def has_data_files(self) -> bool:
        return True

    # An editable build asks by this name, and otherwise leaves the data files out.
    has_data = has_data_files


if ros_prefix():
    setup(
        distclass=WithMessages,
        cmdclass={"build_ext": BuildMessages},
        ext_modules=[Extension(f"{NAME}.messages", sources=[])],
        data_files=[],
    )
else:
    setup()
