import gc
import platform
import weakref

import psutil
import pytest

from lift import memory


class Loop:
    def __init__(self):
        self.own = self


@pytest.mark.parametrize(("many", "is_freed"), [(0, True), (10**12, False)])
def test_garbage_is_looked_for_only_in_a_large_heap(monkeypatch, many, is_freed):
    monkeypatch.setattr(memory, "_MANY_BLOCKS", many)
    monkeypatch.setattr(memory, "_alive", 0)
    loop = Loop()
    gc.collect(1)
    watched, loop = weakref.ref(loop), None
    memory.release()
    assert (watched() is None) is is_freed


def test_a_large_heap_that_is_alive_is_searched_only_once(monkeypatch):
    searches = []
    monkeypatch.setattr(memory, "_MANY_BLOCKS", 10_000)
    monkeypatch.setattr(memory, "_alive", 0)
    monkeypatch.setattr(gc, "collect", lambda: searches.append(1))
    for _ in range(3):
        memory.release()
    assert searches == [1]


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="needs glibc")
def test_freed_pages_between_live_ones_go_back_to_the_system():
    texts = [b"x" * (60_000 + number) for number in range(2_000)]
    del texts[1::2]
    before = psutil.Process().memory_info().rss
    memory.release()
    assert psutil.Process().memory_info().rss < before - 20_000_000
