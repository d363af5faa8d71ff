"""Where a study may be written: only where one computer's locks protect it."""

import os
import re
import subprocess
import sys
from pathlib import Path

from whichnext.errors import InputError

TRUST = "WHICHNEXT_ONE_COMPUTER"
# Not 9p or virtiofs, by which containers and virtual machines see their own host's disks.
_REMOTE = re.compile(
    r"nfs\d?|cifs|smb\w*|afs|afpfs|ncpfs|ceph|lustre|gpfs|beegfs|glusterfs|panfs"
    r"|webdav|davfs|(mac|osx)fuse|fuse(\.(?!fuse-overlayfs|grpcfuse|gocryptfs|encfs|mergerfs).*)?"
)
_SYNCED = re.compile(
    r"(dropbox|onedrive)( - .+| \(.+\)|-.+)?|google ?drive|my drive|icloud ?drive|box sync"
    r"|mobile documents|cloudstorage|nextcloud|owncloud",
    re.IGNORECASE,
)


def refuse_shared(path: Path) -> None:
    """Two computers writing one file lose answers, and neither can tell."""
    folder = path.resolve().parent
    if os.environ.get(TRUST) != "1" and (place := _network(folder) or _synced(folder)):
        raise InputError(
            f"{path} is in {place}, where two computers can overwrite each other's answers, so "
            "nothing was written. Keep the study on a local disk, and share it with "
            f"'whichnext serve'. If only this computer will ever write to it, set {TRUST}=1."
        )


def mounts() -> dict[Path, str]:
    """The type of file system at each mount point."""
    if sys.platform == "linux":
        lines = Path("/proc/self/mounts").read_text(errors="surrogateescape").splitlines()
        return {Path(f[1].replace(r"\040", " ")): f[2] for f in map(str.split, lines)}
    if sys.platform == "win32":
        return {}  # a mapped drive resolves to its \\server\share name
    listing = subprocess.run(["/sbin/mount"], capture_output=True, text=True, check=False).stdout
    return {Path(point): kind for point, kind in re.findall(r" on (.+) \((\w+)", listing)}


def _network(folder: Path) -> str | None:
    if folder.drive.startswith("\\\\"):
        return "a network folder"
    kinds = mounts()
    kind = next((kinds[above] for above in (folder, *folder.parents) if above in kinds), "")
    return f"a network folder ({kind})" if _REMOTE.fullmatch(kind) else None


def _synced(folder: Path) -> str | None:
    for above in (folder, *folder.parents):
        # Dropbox marks its root with a file; the folder of that name only holds its settings.
        marked = os.path.isfile(above / ".dropbox") or os.path.exists(above / ".stfolder")  # noqa: PTH110, PTH113
        if marked or _SYNCED.fullmatch(above.name):
            return f"a synced folder ({above})"
    return None
