"""Installs programs from conda-forge into the user's cache."""

import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from hermes_agent import paths
from hermes_agent.errors import HermesError


@dataclass(frozen=True)
class Package:
    name: str  # as users know it
    version: str
    conda_name: str
    size: str
    way_out: str  # what to do if it cannot be installed
    build: str = "*"  # a pattern for the build string, where the version has several variants

    @property
    def prefix(self) -> Path:
        return paths.cache() / f"{self.name.lower()}-{self.version}"

    def find(self) -> Path | None:
        return self.prefix if self._marker.exists() else None

    def ensure(self) -> Path:
        if found := self.find():
            return found
        from filelock import FileLock

        try:
            paths.cache().mkdir(parents=True, exist_ok=True)
            with FileLock(paths.cache() / f"{self.name.lower()}.lock"):
                if not self.find():
                    self._install()
        except OSError as error:
            raise HermesError(
                f"cannot make the cache {paths.cache()}: {error.strerror}. Set HERMES_CACHE to another folder"
            ) from None
        return self.prefix

    @property
    def _marker(self) -> Path:
        """Written last, so an install that was killed is never taken for a whole one."""
        return self.prefix / "installed"

    def _install(self) -> None:
        from hermes_agent.blocking import run_to_end

        downloads = paths.cache() / f"downloads-{self.conda_name}"
        title = f"{self.name} {self.version}"
        print(f"Installing {title} from conda-forge ({self.size}) into {self.prefix}", file=sys.stderr)
        shutil.rmtree(self.prefix, ignore_errors=True)
        try:
            run_to_end(self._download(downloads))
        except Exception as error:
            cause = " ".join(str(error).split())[:300]
            raise HermesError(f"could not install {self.name} ({cause}). {self.way_out}") from error
        self._marker.touch()
        shutil.rmtree(downloads, ignore_errors=True)

    async def _download(self, downloads: Path) -> None:
        import rattler

        gateway = rattler.Gateway(cache_dir=downloads / "index")
        machine = rattler.VirtualPackage.detect()
        wanted = [f"{self.conda_name} =={self.version} {self.build}"]
        records = await rattler.solve(["conda-forge"], wanted, gateway, virtual_packages=machine)
        await rattler.install(records, self.prefix, cache_dir=downloads / "packages", show_progress=True)
