"""The script inside the sandboxes. It imports nothing of Hermes.

One sandbox serves the program, and another runs the tests, which call the program through a pipe. Only plain data
crosses it, so the program can neither read the tests, nor write their report, nor take part in a comparison.
"""

import builtins
import marshal
import os
import resource
import sys

TYPE_CHECKING = False  # importing typing would take as long as all the rest
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

MAX_OPEN_FILES = 64
MAX_DETAIL = 300

_ATOMS = (type(None), bool, int, float, complex, str, bytes)
_COLLECTIONS = (list, tuple, set, frozenset)
_SUBCLASSED: "dict[type, Any]" = {int: int.__int__, float: float.__float__, str: str.__str__, bytearray: bytes}
_TYPES = {kind.__name__: kind for kind in (*_ATOMS, *_COLLECTIONS, dict)}
_NUMBERS = {"Fraction": "fractions", "Decimal": "decimal"}


class Stopped(BaseException):
    """The program is gone. It is no Exception, so that a test which expects one does not pass."""


class Channel:
    """Carries values. One that is not plain data goes as `(..., kind, key)`, by way of `name_object`."""

    def __init__(
        self,
        pipes: tuple[int, int],
        max_bytes: int,
        name_object: "Callable[[Any], int]",
        find_object: "Callable[[int], Any]",
    ) -> None:
        self._in, self._out = os.fdopen(pipes[0], "rb"), os.fdopen(pipes[1], "wb")
        self._max_bytes, self._name_object, self._find_object = max_bytes, name_object, find_object

    def send(self, message: "Any") -> None:
        data = marshal.dumps(self._encoded(message))
        try:
            self._out.write(len(data).to_bytes(8) + data)
            self._out.flush()
        except OSError:
            raise Stopped("the program stopped") from None

    def receive(self) -> "Any":
        size = int.from_bytes(self._in.read(8))
        if size > self._max_bytes:
            raise Stopped("the program's output is over the limit")
        try:
            return self._decoded(marshal.loads(self._in.read(size)))
        except Exception:
            raise Stopped("the program stopped") from None

    def _encoded(self, value: "Any") -> "Any":
        if type(value) in _ATOMS:
            return value
        if isinstance(value, dict):
            return {self._encoded(key): self._encoded(item) for key, item in value.items()}
        for kind in _COLLECTIONS:
            if isinstance(value, kind):
                return kind(map(self._encoded, value))
        for atom, plain in _SUBCLASSED.items():
            if isinstance(value, atom):
                return plain(value)
        if isinstance(value, range):
            return ..., "range", (value.start, value.stop, value.step)
        if isinstance(value, type({}.keys()) | type({}.items())):
            return set(map(self._encoded, value))
        if any(value is kind for kind in _TYPES.values()):
            return ..., "type", value.__name__
        if _NUMBERS.get(type(value).__name__) == type(value).__module__:
            return ..., type(value).__name__, str(value)
        return ..., "object", self._name_object(value)

    def _decoded(self, value: "Any") -> "Any":
        if type(value) in _ATOMS:
            return value
        if type(value) is dict:
            return {self._decoded(key): self._decoded(item) for key, item in value.items()}
        if type(value) is tuple and value[:1] == (...,):
            _, kind, key = value
            if kind == "range":
                return range(*key)
            if kind in _NUMBERS:
                return getattr(__import__(_NUMBERS[kind]), kind)(key)
            return _TYPES[key] if kind == "type" else self._find_object(key)
        return type(value)(map(self._decoded, value))


class Server:
    """The program's side. Its objects have positive keys, and the functions that tests pass it negative ones."""

    def __init__(self, pipes: tuple[int, int], max_bytes: int) -> None:
        self.channel = Channel(pipes, max_bytes, self._key_of, self._named)
        self._objects: dict[int, Any] = {}
        module = sys.modules["program"] = type(sys)("program")
        self._operations: dict[str, Callable[..., Any]] = {
            "load": lambda source: exec(compile(source, "<program>", "exec"), vars(module)),
            "find": lambda name: eval(name, vars(module)),
            # The arguments go back too, since a function may have changed them.
            "call": lambda function, args, keywords: (function(*args, **keywords), args),
            "getitem": lambda value, key: value[key],
            **{operation.__name__: operation for operation in (getattr, setattr, iter, next, len, bool)},
        }

    def serve(self, message: "Any") -> "Any":
        """Sends the message, and does as the tests ask until a function of theirs returns."""
        self.channel.send(message)
        while (request := self.channel.receive())[0] != "return":
            try:
                self.channel.send(("return", self._operations[request[0]](*request[1:])))
            except Exception as error:
                kind = next(kind for kind in type(error).__mro__ if kind.__module__ == "builtins")
                self.channel.send((kind.__name__, str(error)[:MAX_DETAIL]))
        return request[1]

    def _key_of(self, value: "Any") -> int:
        return id(self._objects.setdefault(id(value), value))

    def _named(self, key: int) -> "Any":
        return self._objects[key] if key > 0 else lambda *args, **keywords: self.serve(("call", (key, args, keywords)))


class Remote:
    """An object of the program's, as the tests see it. It equals only itself."""

    channel: Channel
    _remotes: "dict[int, Remote]" = {}  # noqa: RUF012
    _passed: "dict[int, Callable[..., Any]]" = {}  # noqa: RUF012

    @classmethod
    def named(cls, key: int) -> "Remote":
        remote = cls._remotes.setdefault(key, cls())
        vars(remote)["_key"] = key
        return remote

    @classmethod
    def key_of(cls, value: "Any") -> int:
        if isinstance(value, Remote):
            return int(value._key)
        if not callable(value):
            raise Stopped(f"a test can pass only plain data and functions, and not a {type(value).__name__}")
        return -id(cls._passed.setdefault(-id(value), value))

    @classmethod
    def ask(cls, *request: "Any") -> "Any":
        cls.channel.send(request)
        outcome, value = cls.channel.receive()
        while outcome == "call":
            key, args, keywords = value
            cls.channel.send(("return", cls._passed[key](*args, **keywords)))
            outcome, value = cls.channel.receive()
        if outcome == "return":
            return value
        kind = getattr(builtins, outcome, None)
        if not (isinstance(kind, type) and issubclass(kind, Exception)):
            raise Stopped("the program stopped")
        error = kind.__new__(kind)
        error.args = (value,)
        raise error

    def __call__(self, *args: "Any", **keywords: "Any") -> "Any":
        result, changed = self.ask("call", self, args, keywords)
        for mine, theirs in zip(args, changed, strict=True):
            if type(mine) in (list, dict, set) and mine != theirs:
                mine.clear()
                (mine.extend if isinstance(mine, list) else mine.update)(theirs)
        return result

    def __getattr__(self, name: str) -> "Any":
        return self.ask("getattr", self, name)

    def __setattr__(self, name: str, value: "Any") -> None:
        self.ask("setattr", self, name, value)

    def __getitem__(self, key: "Any") -> "Any":
        return self.ask("getitem", self, key)

    def __iter__(self) -> "Any":
        return self.ask("iter", self)

    def __next__(self) -> "Any":
        return self.ask("next", self)

    def __len__(self) -> "Any":
        return self.ask("len", self)

    def __bool__(self) -> "Any":
        return self.ask("bool", self)


class Scope(dict[str, "Any"]):
    """The tests' names. The program supplies those that Python does not, so it cannot replace `abs` or `math`."""

    def __missing__(self, name: str) -> "Any":
        if name in vars(builtins):
            raise KeyError(name)
        return __import__(name) if name in sys.stdlib_module_names else Remote.ask("find", name)


def run_tests(pipes: tuple[int, int], max_bytes: int) -> None:
    job, report = marshal.load(sys.stdin.buffer), os.fdopen(os.dup(1), "w", buffering=1, errors="replace")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    Remote.channel = Channel(pipes, max_bytes, Remote.key_of, Remote.named)
    print(Remote.channel.receive(), file=report)
    scope, case = Scope(__name__="tests"), ""
    try:
        Remote.ask("load", job["program"])
        exec(job["helpers"], scope)
        if name := job["entry_point"]:
            scope[name] = Remote.ask("find", name)
        exec(job["setup"], scope)
        for case in job["cases"]:
            try:
                exec(case, scope)
            except NameError:
                if not job["is_partial"]:
                    raise
    except BaseException as error:
        if not (job["is_partial"] and isinstance(error, NameError)):
            cause = str(error) if isinstance(error, Stopped) else f"{type(error).__name__}: {error}".removesuffix(": ")
            print("failed", cause[:MAX_DETAIL] + (f", in {case}"[:MAX_DETAIL] if case else ""), file=report)
            return
    print("passed", file=report)


def main(role: str, reading: int, writing: int, seconds: int, memory_bytes: int, output_bytes: int) -> None:
    limits = {
        resource.RLIMIT_CPU: seconds,
        resource.RLIMIT_AS: memory_bytes,
        resource.RLIMIT_FSIZE: output_bytes,
        resource.RLIMIT_NOFILE: MAX_OPEN_FILES,
        resource.RLIMIT_CORE: 0,
    }
    for kind, limit in limits.items():
        ceiling = resource.getrlimit(kind)[1]
        resource.setrlimit(kind, (limit if ceiling < 0 else min(limit, ceiling),) * 2)
    if role == "tests":
        return run_tests((reading, writing), output_bytes)
    os.dup2(1, 2)  # from here on, nothing that it prints is kept
    try:
        Server((reading, writing), output_bytes).serve("ready")
    finally:
        os._exit(0)  # whatever the program has left to run at exit


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:]))
