"""The output folder of a training run: its checkpoint while it runs, and the scorer once it has ended."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from hermes_agent.errors import HermesError
from hermes_agent.scoring.linear import WEIGHTS
from hermes_agent.scoring.manifest import MANIFEST, Manifest

CHECKPOINT = "checkpoint.hermes"  # safetensors, under a name that no loader takes for the model's weights
_UNFINISHED = ".unfinished"
_WEIGHT_FILES = ("model-*-of-*.safetensors", "model.safetensors*", WEIGHTS)


class Folder:
    def __init__(self, path: Path, resume: bool, overwrite: bool) -> None:
        self.path, self.checkpoint, self._unfinished = path, path / CHECKPOINT, path / _UNFINISHED
        self.resumes = resume and self.checkpoint.exists()
        if resume and overwrite:
            raise HermesError("--resume and --overwrite exclude each other")
        if path.exists() and not path.is_dir():
            raise HermesError(f"{path} is not a folder")
        if self.checkpoint.exists():
            if not (resume or overwrite):
                raise HermesError(f"{path} holds a checkpoint: pass --resume to go on, or --overwrite to start again")
        elif (path / MANIFEST).exists():
            if not overwrite:
                raise HermesError(f"{path} holds a finished scorer: choose another folder, or pass --overwrite")
        elif path.exists() and any(entry != self._unfinished for entry in path.iterdir()):
            raise HermesError(f"{path} is not empty and holds no scorer, so nothing is written there")

    @contextmanager
    def draft(self) -> Iterator[Path]:
        """An empty folder to write in. Its files replace those of the same names only once all are whole."""
        shutil.rmtree(self._unfinished, ignore_errors=True)
        self._unfinished.mkdir(parents=True)
        yield self._unfinished
        for new in self._unfinished.iterdir():
            new.replace(self.path / new.name)
        self._unfinished.rmdir()

    def publish(self, save_weights: Callable[[Path], None], manifest: Manifest, card: str) -> None:
        with self.draft() as draft:
            save_weights(draft)
            manifest.write(draft / MANIFEST)
            (draft / "README.md").write_text(card, encoding="utf-8")
            for old in [file for pattern in _WEIGHT_FILES for file in self.path.glob(pattern)]:
                old.unlink()
        self.checkpoint.unlink(missing_ok=True)
