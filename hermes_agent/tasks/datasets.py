"""The data sets that are known by name. Each is downloaded once."""

import os
from pathlib import Path
from typing import NamedTuple

import httpx2

from hermes_agent import paths
from hermes_agent.errors import HermesError
from hermes_agent.tasks.tables import MAX_FILE_BYTES, read_table

CACHE_FOLDER = "datasets-1"
TIMEOUT = 30


class Source(NamedTuple):
    url: str  # one that starts with a slash is on the Hugging Face hub
    suffix: str
    is_listing: bool = False  # the hub's list of its Parquet copies, by subset and split


SOURCES = {
    "gsm8k": Source("/datasets/openai/gsm8k/resolve/main/main/test-00000-of-00001.parquet", ".parquet"),
    "math500": Source("/datasets/HuggingFaceH4/MATH-500/resolve/main/test.jsonl", ".jsonl"),
    "aime2025": Source("/datasets/math-ai/aime25/resolve/main/test.jsonl", ".jsonl"),
    "collegemath": Source(
        "https://raw.githubusercontent.com/QwenLM/Qwen2.5-Math/main/evaluation/data/college_math/test.jsonl", ".jsonl"
    ),
    "hardmath2": Source("/api/datasets/JVRoggeveen/HARDMath2/parquet", ".parquet", is_listing=True),
    "humaneval": Source(
        "/datasets/openai/openai_humaneval/resolve/main/openai_humaneval/test-00000-of-00001.parquet", ".parquet"
    ),
    "mbpp": Source("/datasets/google-research-datasets/mbpp/resolve/main/full/test-00000-of-00001.parquet", ".parquet"),
}


def dataset_file(name_or_file: str | os.PathLike[str]) -> Path:
    """The file of that name if there is one, and else the copy of the named data set."""
    path = Path(name_or_file).expanduser()
    name = "".join(letter for letter in str(path).lower() if letter not in " -_")
    if path.exists() and not (path.is_dir() and name in SOURCES):
        return path
    if name not in SOURCES:
        raise HermesError(f"{path} is no file, and none of the data sets {', '.join(SOURCES)}")
    copy = paths.cache() / CACHE_FOLDER / f"{name}{SOURCES[name].suffix}"
    if not copy.exists():
        copy.parent.mkdir(parents=True, exist_ok=True)
        draft = copy.with_stem(f"{name}.{os.getpid()}")
        try:
            _download(SOURCES[name], draft)
            if not (rows := list(read_table(draft, lambda *_: True))) or any(row is not True for row in rows):
                raise HermesError("what came is not a data set")
            draft.replace(copy)
        except (httpx2.HTTPError, httpx2.InvalidURL, HermesError) as error:
            cause = f"HTTP {error.response.status_code}" if isinstance(error, httpx2.HTTPStatusError) else error
            raise HermesError(f"cannot download {name} ({cause}): give a file of it instead") from None
        finally:
            draft.unlink(missing_ok=True)
    return copy


def _download(source: Source, file: Path) -> None:
    hub = (os.environ.get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/")
    url = hub + source.url if source.url.startswith("/") else source.url
    with httpx2.Client(follow_redirects=True, timeout=TIMEOUT) as client:
        if source.is_listing:
            url = _only_file(client.get(url).raise_for_status())
        with client.stream("GET", url) as response, file.open("wb") as written:
            for part in response.raise_for_status().iter_bytes():
                written.write(part)
                if written.tell() > MAX_FILE_BYTES:
                    raise HermesError(f"it is longer than {MAX_FILE_BYTES:,} bytes")


def _only_file(listing: httpx2.Response) -> str:
    try:
        [url] = [url for splits in listing.json().values() for urls in splits.values() for url in urls]
    except ValueError, AttributeError, TypeError:
        raise HermesError("the hub does not list it as one file") from None
    return str(url)
