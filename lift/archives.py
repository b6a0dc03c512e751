"""Unpack a tar archive that someone else made. `tarfile` has no guard for that before Python 3.11.4."""

import os
import shutil
import tarfile
from pathlib import Path


def untar(archive: Path, folder: Path) -> Path:
    """Raise `TarError` for a device, and for a path or a link that leads out of `folder`."""
    top, links = folder.resolve(), []

    def inside(path: Path) -> Path:
        if not Path(os.path.realpath(path)).is_relative_to(top):
            raise tarfile.TarError(f"{path} is outside the archive")
        return path

    with tarfile.open(archive) as tar:
        for member in tar:
            path = inside(top / member.name.lstrip("/"))
            path.parent.mkdir(parents=True, exist_ok=True)
            if member.isdir():
                path.mkdir(exist_ok=True)
            elif member.issym():
                path.symlink_to(member.linkname)
                links.append(path)
            elif member.islnk() and (twin := inside(top / member.linkname)).is_file():
                shutil.copyfile(twin, path)
            elif member.isfile() and (content := tar.extractfile(member)):
                with path.open("wb") as file:
                    shutil.copyfileobj(content, file)
            else:
                raise tarfile.TarError(f"{member.name} is no file, folder or link")
    for link in links:  # Only now, as a later link can change where an earlier one leads.
        inside(link)
    return folder
