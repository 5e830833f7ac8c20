"""What a sandbox holds, and the system calls that it refuses."""

import errno
import os
import platform
import struct
import sys
from pathlib import Path

from hermes_agent.conda import Package
from hermes_agent.errors import HermesError

OWN_BWRAP = "HERMES_BWRAP"
BUBBLEWRAP = Package(
    "bubblewrap",
    "0.11.1",
    conda_name="bubblewrap",
    size="2 MB",
    way_out=f"To use one of your own, set {OWN_BWRAP} to its bwrap executable",
)

_LIBRARIES = ("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib", "/etc/ld.so.cache", "/nix/store")
_ENVIRONMENT = {"PYTHONHOME": "/python", "LD_LIBRARY_PATH": "/python/lib", "PYTHONHASHSEED": "0", "PYTHONUTF8": "1"}

_MACHINES = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7}  # as seccomp names them
# Each call's number on those machines.
_REFUSED_CALLS = {
    # RLIMIT_NPROC does not bind root. And with one process, the limits on a process are limits on the whole.
    "clone": (56, 220),
    "clone3": (435, 435),
    "fork": (57, None),
    "vfork": (58, None),
    # These would hold memory that RLIMIT_AS does not count.
    "memfd_create": (319, 279),
    "memfd_secret": (447, 447),
    "shmget": (29, 194),
    "semget": (64, 190),
    "msgget": (68, 186),
    # Namespaces do not part these from the host: the keyring, and some families of sockets.
    "add_key": (248, 217),
    "request_key": (249, 218),
    "keyctl": (250, 219),
    "socket": (41, 198),
    "io_uring_setup": (425, 425),
    # These lead round the rest.
    "unshare": (272, 97),
    "ptrace": (101, 117),
    "process_vm_writev": (311, 271),
}
_LOAD, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x15, 0x35, 0x06
_ALLOW, _REFUSE = 0x7FFF0000, 0x00050000 | errno.EPERM
_FIRST_X32_CALL = 0x40000000


def find_bwrap() -> Path | None:
    if own := os.environ.get(OWN_BWRAP):
        return Path(own).expanduser()
    prefix = BUBBLEWRAP.find()
    return prefix and prefix / "bin/bwrap"


def ensure_bwrap() -> Path:
    if platform.system() != "Linux" or platform.machine() not in _MACHINES:
        raise HermesError(f"code is not run without a sandbox, which needs Linux on {' or '.join(_MACHINES)}")
    return find_bwrap() or BUBBLEWRAP.ensure() / "bin/bwrap"


def harness_command(bwrap: Path, call_filter: int, file_bytes: int) -> list[str]:
    """Runs the harness on this Python, without its packages. `call_filter` is a file of `seccomp_program()`."""
    # Python is mounted at a path of its own, since it may be installed in the home folder.
    mounts = {os.path.realpath(sys.executable): "/python/bin/python", str(Path(__file__).with_name("harness.py")): "/h"}
    libraries = {f"{sys.base_prefix}/{name}": f"/python/{name}" for name in ("lib", sys.platlibdir)}
    return [
        str(bwrap),
        *("--unshare-all", "--cap-drop", "ALL", "--new-session", "--die-with-parent", "--seccomp", str(call_filter)),
        "--as-pid-1",  # bubblewrap would not wait for an init process of its own, and leave a zombie
        *(word for name, value in _ENVIRONMENT.items() for word in ("--setenv", name, value)),
        *(word for path in _LIBRARIES for word in ("--ro-bind-try", path, path)),
        *(word for mount in (mounts | libraries).items() for word in ("--ro-bind", *mount)),
        *(word for device in ("/dev/null", "/dev/urandom") for word in ("--dev-bind", device, device)),
        *("--size", str(file_bytes), "--tmpfs", "/tmp", "--chdir", "/tmp", "--remount-ro", "/"),
        *("/python/bin/python", "-SsPB", "-Wignore", "/h"),
    ]


def seccomp_program() -> bytes:
    column = list(_MACHINES).index(platform.machine())
    refused = [number for numbers in _REFUSED_CALLS.values() if (number := numbers[column])]
    refuse = (_RETURN, 0, 0, _REFUSE)
    # An instruction is its kind, how many to skip if true and if false, and its operand.
    instructions = [
        (_LOAD, 0, 0, 4),  # the call's machine
        (_IF_EQUAL, 1, 0, _MACHINES[platform.machine()]),
        refuse,
        (_LOAD, 0, 0, 0),  # its number
        (_IF_AT_LEAST, 0, 1, _FIRST_X32_CALL),
        refuse,
        *(instruction for number in refused for instruction in ((_IF_EQUAL, 0, 1, number), refuse)),
        (_RETURN, 0, 0, _ALLOW),
    ]
    return b"".join(struct.pack("HBBI", *instruction) for instruction in instructions)
