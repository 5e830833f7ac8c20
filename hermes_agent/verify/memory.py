"""Proved claims, kept in a LangGraph store and recalled by nearness."""

import hashlib
import threading
import time
from collections import OrderedDict
from collections.abc import Sequence
from typing import NamedTuple

from langchain_core.embeddings import Embeddings
from langgraph.store.base import BaseStore, PutOp
from langgraph.store.memory import InMemoryStore

from hermes_agent import extras
from hermes_agent.errors import HermesError
from hermes_agent.verify.results import ClaimResult, StepResult, Verdict

FORMAT = 1
FREE = "free of context"
MAX_COMPARED = 1_000  # the latest claims of a scope
VECTORS_KEPT = 20_000
ALL = 2**31 - 1  # as the limit of a search


class Recollection(NamedTuple):
    text: str  # the claim with its hypotheses
    theorem: str
    step: str  # a digest of the step that it came from
    time: float

    def __str__(self) -> str:
        return f"{self.text}\n(in Lean: {self.theorem})" if self.text else self.theorem


class Memory:
    """Hermes ranks the claims itself, so a store needs no vector index, and the embedding model can change."""

    def __init__(self, embeddings: Embeddings | str, store: BaseStore | None, user_id: str, size: int) -> None:
        self._embeddings = _hugging_face(embeddings) if isinstance(embeddings, str) else embeddings
        self._store = InMemoryStore() if store is None else store
        self._user, self._size = digest(user_id), size
        self._vectors: OrderedDict[str, Sequence[float]] = OrderedDict()
        self._lock = threading.Lock()  # neither InMemoryStore nor a tokenizer is safe across threads

    def remember(self, result: StepResult, scope: str) -> None:
        """With no scope, only the bare theorems of plain calculations are kept: even their words are context."""
        if result.verdict is Verdict.INCORRECT:
            return
        writes = []
        for claim in result.claims:
            if claim.verdict is Verdict.CORRECT and claim.theorems:
                text = claim.text + (f" ({claim.detail})" if claim.detail else "")
                if scope:
                    writes.append(self._write(scope, text, claim, result.text))
                if claim.theorems[0].is_closed:
                    writes.append(self._write(FREE, "", claim, result.text))
        with self._lock:
            self._store.batch(writes)

    def recall(self, step: str, scope: str, among: Sequence[str] | None = None) -> list[Recollection]:
        """The nearest claims, oldest first. `among` keeps to those that came from these steps."""
        allowed, own = None if among is None else set(map(digest, among)), digest(step)
        with self._lock:
            claims = [
                claim
                for claim in self._latest(scope or FREE)
                if claim.step != own and (allowed is None or claim.step in allowed)
            ]
            return [claims[at] for at in self._nearest(step, [claim.text or claim.theorem for claim in claims])]

    def _namespace(self, scope: str) -> tuple[str, ...]:
        """Digests, since a label may hold no dot, and some stores take one that starts another for its parent."""
        return "hermes", self._user, digest(scope)

    def _write(self, scope: str, text: str, claim: ClaimResult, step: str) -> PutOp:
        kept = Recollection(text, claim.theorems[0].text, digest(step), time.time())
        key = digest(f"{kept.step} {kept.theorem}" if text else kept.theorem)
        return PutOp(self._namespace(scope), key, {"format": FORMAT, **kept._asdict()}, index=False)

    def _latest(self, scope: str) -> list[Recollection]:
        """Older claims are moved out of the scope, so that the next recall does not have to read them."""
        namespace = self._namespace(scope)
        items = self._store.search(namespace, limit=ALL)
        if any(item.value.get("format") != FORMAT for item in items):
            raise HermesError("the store holds memory from a newer Hermes: upgrade, or use another store")
        items.sort(key=lambda item: item.value["time"])
        if older := items[:-MAX_COMPARED]:
            archive = (*namespace[:-1], "archive", namespace[-1])
            self._store.batch([PutOp(archive, old.key, old.value, index=False) for old in older])
            self._store.batch([PutOp(namespace, old.key, None) for old in older])
        return [Recollection(*map(item.value.__getitem__, Recollection._fields)) for item in items[-MAX_COMPARED:]]

    def _nearest(self, step: str, texts: list[str]) -> Sequence[int]:
        if len(texts) <= self._size:
            return range(len(texts))
        import numpy

        if new := [text for text in dict.fromkeys(texts) if text not in self._vectors]:
            self._vectors.update(zip(new, numpy.array(self._embeddings.embed_documents(new), "float32"), strict=True))
        vectors = numpy.array([self._vectors[text] for text in texts])
        while len(self._vectors) > VECTORS_KEPT:
            self._vectors.popitem(last=False)
        nearness = vectors @ self._embeddings.embed_query(step) / numpy.linalg.norm(vectors, axis=1).clip(1e-9)
        return sorted(nearness.argsort(kind="stable")[-self._size :].tolist())


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:32]


def _hugging_face(name: str) -> Embeddings:
    extras.require("memory")
    from langchain_huggingface import HuggingFaceEmbeddings

    try:
        return HuggingFaceEmbeddings(model_name=name)
    except (OSError, ValueError) as error:
        raise HermesError(f"cannot load the embedding model {name}: {str(error).splitlines()[0]}") from None
