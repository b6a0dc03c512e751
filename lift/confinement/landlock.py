"""Confinement on Linux: Landlock for files and signals, and seccomp for everything else.

Both bind one thread and the processes that it starts. So a thread confines itself and starts the program,
which needs neither a launcher nor a `fork` of this large process.
"""

import errno
import os
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import landlockpy
import seccompy
from landlockpy import AccessFS, AccessNet, Ruleset, Scope
from seccompy import ArgCmp, CmpOp

from lift.confinement.access import Access

MEANS = "Landlock and seccomp"

#: Before this version no file can move between folders, which rustc needs.
_LEAST_ABI = 2
_READ = AccessFS.READ_FILE | AccessFS.READ_DIR | AccessFS.EXECUTE
# No links, pipes or devices: we read what the program leaves, and are not confined ourselves.
_WRITE = _READ | AccessFS.WRITE_FILE | AccessFS.TRUNCATE | AccessFS.REFER
_WRITE |= AccessFS.MAKE_REG | AccessFS.MAKE_DIR | AccessFS.REMOVE_FILE | AccessFS.REMOVE_DIR
_OF_A_FILE = AccessFS.READ_FILE | AccessFS.EXECUTE | AccessFS.WRITE_FILE | AccessFS.TRUNCATE

#: What compilers and solvers call. The rest fails: sockets, `ptrace`, key rings, and all that only root may.
_CALLS = """
read write readv writev pread64 pwrite64 preadv pwritev lseek open openat creat close close_range
dup dup2 dup3 pipe pipe2 fcntl flock ioctl fsync fdatasync ftruncate fallocate fadvise64 sendfile splice
copy_file_range stat lstat fstat newfstatat statx statfs fstatfs access faccessat faccessat2 readlink
readlinkat getdents getdents64 getcwd chdir fchdir mkdir mkdirat rmdir unlink unlinkat rename renameat
renameat2 link linkat umask
brk mmap munmap mremap mprotect madvise msync mincore membarrier
clone clone3 fork vfork execve execveat exit exit_group wait4 waitid pidfd_open kill tgkill
rt_sigaction rt_sigprocmask rt_sigreturn rt_sigsuspend rt_sigtimedwait sigaltstack restart_syscall
futex set_robust_list set_tid_address rseq arch_prctl prctl sched_yield sched_getaffinity getcpu
poll ppoll select pselect6 epoll_create1 epoll_ctl epoll_wait epoll_pwait eventfd2 recvfrom recvmsg sendto
nanosleep clock_nanosleep clock_gettime clock_getres gettimeofday time times alarm setitimer
getpid getppid gettid getpgrp getpgid getuid geteuid getgid getegid getgroups getresuid getresgid
getrandom getrlimit getrusage sysinfo uname
"""
#: Landlock lets these change any file, and tools stop if they fail. So they succeed, and do nothing.
_IGNORED_CALLS = "chmod fchmod fchmodat utimensat"
#: The one mode that a linker may set. It gives others no right, and takes none from the owner.
_OWNER_ONLY = 0o700
_SOCK_STREAM, _SOCK_SEQPACKET, _SOCK_TYPE = 1, 5, 0xF


def why_unavailable() -> str:
    """Say what this kernel lacks, or nothing."""
    try:
        if not landlockpy.supported() or landlockpy.abi_version() < _LEAST_ABI:
            return "Landlock is off, or older than that of Linux 5.19"
        return "" if seccompy.supported() else "seccomp is off"
    except OSError as error:
        return f"the system refuses Landlock or seccomp: {error}"


def start(command: Sequence[str], access: Access, options: Mapping[str, Any]) -> "subprocess.Popen[Any]":
    thread = _confined_thread(access, options.get("process_group"), os.getpid())
    umask = 0o777 & ~_OWNER_ONLY if access.runs_linker else -1  # GNU ld takes its output's mode from this.
    return thread.submit(lambda: subprocess.Popen(command, umask=umask, **options)).result()


@lru_cache(maxsize=4)
def _confined_thread(access: Access, group: int | None, _process: int) -> ThreadPoolExecutor:
    """Solvers start by the thousand, so their thread is kept. A forked process has none of these threads."""
    thread = ThreadPoolExecutor(1, "vcot-confined")
    thread.submit(_confine, access, group).result()
    return thread


def _confine(access: Access, group: int | None) -> None:
    """Restrict the calling thread for good. Its children may join process group `group`, and no other."""
    scopes = Scope.NONE if access.online else Scope.SIGNAL | Scope.ABSTRACT_UNIX_SOCKET
    with Ruleset(handled_net=AccessNet.NONE, scoped=scopes) as rules:
        # Python lists `/proc/self/fd` to close a child's files.
        listed = [path for path in (Path("/proc"), *access.listed) if path.is_dir()]
        write = _WRITE | AccessFS.MAKE_SYM if access.online else _WRITE
        read = _READ | AccessFS.RESOLVE_UNIX if access.online else _READ
        for paths, rights in ((access.readable, read), (access.writable, write), (listed, AccessFS.READ_DIR)):
            for path in paths:
                rules.allow_path(path, rights if path.is_dir() else rights & _OF_A_FILE)
        rules.restrict()
    if not access.online:
        _system_calls(access, group).load()


def _system_calls(access: Access, group: int | None) -> seccompy.Filter:
    """Build the filter. An unlisted call fails as one that the kernel lacks, which libraries get round."""
    calls = seccompy.Filter(default=seccompy.Action.ERRNO | errno.ENOSYS)
    for name, error, conditions in _rules(access, group):
        with suppress(ValueError):  # ARM has only the newer form of some.
            if error is None:
                calls.allow(name, args=conditions)
            else:
                calls.errno(name, error, args=conditions)
    return calls


def _rules(access: Access, group: int | None) -> Iterator[tuple[str, int | None, list[ArgCmp]]]:
    """Yield calls, the error that each gives in place of running, and when. The first rule to match holds."""
    # Landlock misses an open for neither reading nor writing, and before Linux 6.2 a reader that truncates.
    for name, flags in (("open", 1), ("openat", 2)):
        yield name, errno.EACCES, [ArgCmp(flags, CmpOp.MASKED_EQ, os.O_ACCMODE, os.O_ACCMODE)]
        yield name, errno.EACCES, [ArgCmp(flags, CmpOp.MASKED_EQ, os.O_TRUNC, os.O_TRUNC | os.O_ACCMODE)]
    yield from ((name, None, []) for name in _CALLS.split())
    if access.runs_linker:
        yield "chmod", None, [ArgCmp(1, CmpOp.EQ, _OWNER_ONLY)]
        yield "fchmodat", None, [ArgCmp(2, CmpOp.EQ, _OWNER_ONLY)]
    yield from ((name, 0, []) for name in _IGNORED_CALLS.split())
    yield "prlimit64", None, [ArgCmp(0, CmpOp.EQ, 0)]
    # Rust hears of a failed `exec` through such a pair. A pair for datagrams could also send to others.
    for kind in (_SOCK_STREAM, _SOCK_SEQPACKET):
        yield "socketpair", None, [ArgCmp(1, CmpOp.MASKED_EQ, kind, _SOCK_TYPE)]
    if group is not None:
        yield "setpgid", None, [ArgCmp(1, CmpOp.EQ, group)]
