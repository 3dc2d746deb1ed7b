"""The guest's only file system: Orrery as installed, among the host's own programs."""

import re
import shutil
import subprocess
import sysconfig
from collections.abc import Iterable
from pathlib import Path

from guest_kit import Kit
from host_tools import pipeline, tool

HERE = Path(__file__).resolve().parent
UNITS = Path("/usr/lib/systemd/system")
JAVA = Path("/usr/lib/jvm/default-java")

PROGRAMS = [
    *(f"/usr/lib/systemd/{name}" for name in ["systemd", "systemd-journald"]),
    *(f"/usr/bin/{name}" for name in ["systemctl", "journalctl", "systemd-sysusers", "python3"]),
    "/usr/bin/ip",
    "/usr/bin/qemu-system-sparc",
]

# By name, so that nothing that the host happens to enable starts in the guest.
HOST_UNITS = [
    *(f"{name}.target" for name in ["sysinit", "basic", "sockets", "shutdown"]),
    "systemd-journald.service",
    "systemd-journald.socket",
    "systemd-sysusers.service",
]

SETTINGS = {
    "etc/passwd": "root:x:0:0::/root:/bin/sh\n",
    "etc/group": "root:x:0:\n",
    "etc/machine-id": f"{1:032x}\n",
    "etc/os-release": "ID=debian\n",
}

SPARE_PYTHON = shutil.ignore_patterns(
    "test", "config-*", "distutils", "ensurepip", "idlelib", "lib2to3", "pydoc_data", "tkinter"
)


class Root:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        for name in ["bin", "sbin", "lib", "lib64"]:
            (folder / "usr" / name).mkdir(parents=True)
            (folder / name).symlink_to(f"usr/{name}")
        for name in ["dev", "etc/orrery", "proc", "run", "sys", "tmp", "var/tmp"]:
            (folder / name).mkdir(parents=True)

    def place(self, path: Path) -> Path:
        """Where the guest's path is on the host."""
        place = self.folder / path.relative_to("/")
        place.parent.mkdir(parents=True, exist_ok=True)
        return place

    def borrow(self, paths: Iterable[str | Path]) -> None:
        """Gives the guest these files of the host, under the same names."""
        for path in map(Path, paths):
            if not (place := self.place(path)).exists():
                shutil.copy2(path, place)

    def borrow_libraries(self, programs: Iterable[str | Path]) -> None:
        # ldd also fails for a file that is no program, or a library that its program has to find.
        listing = subprocess.run(["ldd", *programs], capture_output=True, text=True, check=False)
        found = re.findall(r"^\t(?:\S+ => )?(/.+) \(0x", listing.stdout, re.MULTILINE)
        libraries = {Path(path) for path in found if not Path(path).is_relative_to(self.folder)}
        for library in libraries:
            if str(library).startswith(("/lib", "/usr/lib")):
                self.borrow([library])
            else:
                # Installing took away the run path by which the built program finds this one.
                shutil.copy2(library, self.folder / "usr/lib")


def add_system(root: Root, kit: Kit) -> None:
    root.borrow([*PROGRAMS, *(UNITS / unit for unit in HOST_UNITS)])
    root.borrow_libraries([*PROGRAMS, kit.programs / "bin/udevadm"])
    # Debian's own rules would only ask for groups and helpers that the guest lacks.
    spare = shutil.ignore_patterns("rules.d", "hwdb.d")
    for name in ["bin", "lib"]:
        shutil.copytree(
            kit.programs / name, root.folder / name, symlinks=True, ignore=spare, dirs_exist_ok=True
        )
    shutil.copytree(kit.modules, root.folder / "usr/lib/modules")
    for name, text in SETTINGS.items():
        (root.folder / name).write_text(text, encoding="utf-8")


def add_python(root: Root) -> None:
    library = Path(sysconfig.get_path("stdlib"))
    shutil.copytree(library, root.place(library), ignore=SPARE_PYTHON)


def add_java(root: Root) -> None:
    home = JAVA.resolve()
    code = [home / "bin/java", home / "lib/server/libjvm.so", *home.glob("lib/*.so")]
    data = [home / "lib/modules", home / "lib/jvm.cfg", *home.glob("lib/server/classes.jsa")]
    root.borrow(code + data)
    root.borrow_libraries(code[:2])
    root.place(JAVA).symlink_to(home)


def add_orrery(root: Root, build: Path) -> None:
    install: list[str | Path] = ["cmake", "--install", build, "--prefix", "/usr/local", "--strip"]
    tool("env", f"DESTDIR={root.folder}", *install)
    root.borrow_libraries([build / "bin/orreryd", build / "bin/orrery", *build.glob("libexec/*/*")])


def add_checks(root: Root) -> None:
    checks = shutil.copytree(HERE / "guest", root.folder / "rig")
    (checks / "init").rename(root.folder / "init")
    (checks / "rig.service").rename(root.place(UNITS / "rig.service"))
    for script in ["postinst", "prerm"]:
        shutil.copy(HERE.parent.parent / "packaging/debian" / script, checks)
    # Compiling is quick here, and slow there.
    tool("/usr/bin/python3", "-m", "compileall", "-s", root.folder, "-p", "/", checks)
    include = root.folder / "usr/local/include"
    stall = HERE.parent / "system/models/stall.c"
    tool("cc", "-shared", "-fPIC", "-I", include, "-o", checks / "libstall.so", stall)
    tool("cc", "-o", checks / "boot_counter", checks / "boot_counter.c")


def make_image(image: Path, kit: Kit, build: Path) -> None:
    """Writes an initramfs. With no disk, the guest never waits for the host."""
    root = Root(image.parent / "root")
    add_system(root, kit)
    add_python(root)
    add_java(root)
    add_orrery(root, build)
    add_checks(root)
    script = 'chmod -R a+rX . && find . | "$1" cpio -o -H newc -R 0:0 >"$2"'
    pipeline(script, kit.programs / "bin/busybox", image, cwd=root.folder)
    shutil.rmtree(root.folder)
