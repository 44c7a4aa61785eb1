"""A system-call filter for what namespaces leave open."""

import errno
import platform
import struct
from typing import NamedTuple


class _Processor(NamedTuple):
    audit_code: int
    socket: int
    # The user's kernel keyring (add_key, request_key, keyctl), memory that belongs to no process and so escapes the
    # cap (shmget, msgget), and a second way to open sockets (io_uring_setup).
    refused: tuple[int, ...]


_PROCESSORS = {
    "x86_64": _Processor(0xC000003E, 41, (248, 249, 250, 29, 68, 425)),
    "aarch64": _Processor(0xC00000B7, 198, (217, 218, 219, 194, 186, 425)),
}
# Unix, IPv4, IPv6 and netlink end at the network namespace. Others do not: vsock leads out of a virtual machine.
_CONFINED_SOCKETS = (1, 2, 10, 16)
_FIRST_X32_CALL = 0x40000000

_LOAD, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x15, 0x35, 0x06
_CALL_NUMBER, _ARCHITECTURE, _FIRST_ARGUMENT = 0, 4, 16
_ALLOW = (_RETURN, 0, 0, 0x7FFF0000)
_REFUSE = (_RETURN, 0, 0, 0x00050000 | errno.EPERM)


def program() -> bytes | None:
    """Classic BPF, or None on a processor whose calls are not listed. A step is (code, skip if so, skip if not, k)."""
    processor = _PROCESSORS.get(platform.machine())
    if processor is None:
        return None
    steps = [(_LOAD, 0, 0, _ARCHITECTURE), (_IF_EQUAL, 1, 0, processor.audit_code), _REFUSE]
    steps += [(_LOAD, 0, 0, _CALL_NUMBER), (_IF_AT_LEAST, 0, 1, _FIRST_X32_CALL), _REFUSE]
    for call in processor.refused:
        steps += [(_IF_EQUAL, 0, 1, call), _REFUSE]
    steps += [(_IF_EQUAL, 1, 0, processor.socket), _ALLOW, (_LOAD, 0, 0, _FIRST_ARGUMENT)]
    for family in _CONFINED_SOCKETS:
        steps += [(_IF_EQUAL, 0, 1, family), _ALLOW]
    return b"".join(struct.pack("HBBI", *step) for step in [*steps, _REFUSE])
