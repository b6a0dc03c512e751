"""Remember an answer for as long as the case, contract or study that it is about."""

from collections.abc import Callable
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

_Owner = TypeVar("_Owner")
_Answer = TypeVar("_Answer")
_Rest = ParamSpec("_Rest")


def kept_on_first_argument(
    function: Callable[Concatenate[_Owner, _Rest], _Answer],
) -> Callable[Concatenate[_Owner, _Rest], _Answer]:
    """A large `lru_cache` would keep the logs of hundreds of programs alive."""

    @wraps(function)
    def remembering(owner: _Owner, /, *rest: _Rest.args, **named: _Rest.kwargs) -> _Answer:
        kept: dict[Any, _Answer] = owner.__dict__.setdefault("_kept", {})
        if (key := (function, *rest, *named.items())) not in kept:
            kept[key] = function(owner, *rest, **named)
        return kept[key]

    return remembering
