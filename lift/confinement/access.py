"""What a confined program may touch."""

import os
from dataclasses import dataclass
from pathlib import Path

#: Programs, libraries and headers. Not all of `/usr` or `/etc`, where images keep projects and credentials.
_SYSTEM = """
/bin /sbin /lib /lib32 /lib64 /nix/store /gnu/store /etc/alternatives /etc/ld.so.cache /etc/ld.so.conf
/etc/ld.so.conf.d /usr/bin /usr/sbin /usr/lib /usr/lib32 /usr/lib64 /usr/libexec /usr/include /usr/local/bin
/usr/local/lib /usr/local/include /dev/zero /dev/random /dev/urandom /sys/devices/system/cpu
/sys/kernel/mm/transparent_hugepage /System/Library /System/Volumes/Preboot/Cryptexes /Library/Developer
/Applications/Xcode.app /private/var/db/dyld /private/var/select /opt/rh /usr/local/Cellar
/opt/homebrew/Cellar /home/linuxbrew/.linuxbrew/Cellar
"""


@dataclass(frozen=True)
class Access:
    """A folder stands for all that is under it. A path that does not exist gives nothing."""

    read: tuple[Path, ...] = ()
    write: tuple[Path, ...] = ()
    #: Folders whose entries may be listed, but not opened.
    listed: tuple[Path, ...] = ()
    #: Only for a trusted tool that runs no code of an input: it may use the network, and make links.
    online: bool = False
    #: A linker must be able to make its output executable.
    runs_linker: bool = False

    @property
    def readable(self) -> list[Path]:
        """Those of `read`, and the system's programs and libraries."""
        libraries = (path for path in os.environ.get("LD_LIBRARY_PATH", "").split(":") if path[:1] == "/")
        paths = (*map(Path, (*_SYSTEM.split(), *libraries)), *self.read)
        return [path for path in paths if os.access(path, os.F_OK)]  # Which another user's folder denies.

    @property
    def writable(self) -> list[Path]:
        return [path for path in (Path("/dev/null"), *self.write) if path.exists()]
