"""Handing the pieces of one task to whichever threads are free, through a board in memory.

The shape alone fixes the pieces, so the result is the same whoever does them.
"""

import threading
import time
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numba.core import cgutils, types

from descentlab.engine.cores import spare_cores
from descentlab.engine.simd.compiler import expanded, primitive
from descentlab.engine.simd.matrix import Array
from descentlab.engine.simd.vector import INT64

T = TypeVar("T")
# The board's slots: whether helpers should stay, the task's address, and two counts of its pieces.
OPEN, TASK, UNCLAIMED, UNFINISHED = range(4)
# Threads that get less than this share of their cores are in somebody's way, and take a rest.
IDLE_SHARE, REST_SECONDS = 0.7, 0.5


class HelperThreads:
    """Threads that each run `assist(board)` during a call, while other cores are idle."""

    def __init__(self, assist: Callable[[Array], None], board: Array) -> None:
        self._assist, self._board = assist, board
        self._resting_until = 0.0

    def call(self, function: Callable[..., T], *arguments: Any) -> T:
        """Call a kernel that posts its tasks on the board."""
        started, used = time.perf_counter(), time.process_time()
        helpers = spare_cores()
        if not helpers or started < self._resting_until:
            return function(*arguments)
        slots = self._board.view(np.int64)
        slots[OPEN] = 1
        threads = [
            threading.Thread(target=self._assist, args=(self._board,), daemon=True)
            for _ in range(helpers)
        ]
        try:
            for thread in threads:
                thread.start()
            return function(*arguments)
        finally:
            slots[OPEN] = 0
            for thread in filter(threading.Thread.is_alive, threads):
                thread.join()
            now = time.perf_counter()
            if time.process_time() - used < IDLE_SHARE * (now - started) * (1 + helpers):
                self._resting_until = now + REST_SECONDS


def _slot(builder: Any, board: Any, slot: Any) -> Any:
    return builder.gep(builder.bitcast(board, INT64.as_pointer()), [slot])


@primitive(lambda *_: types.int64)
def read(_context: Any, builder: Any, _call: Any, board: Any, slot: Any) -> Any:
    return builder.load_atomic(_slot(builder, board, slot), "seq_cst", 8, typ=INT64)


def _updater(operation: str) -> Any:
    def emit(_context: Any, builder: Any, _call: Any, board: Any, slot: Any, value: Any) -> Any:
        return builder.atomic_rmw(operation, _slot(builder, board, slot), value, "seq_cst")

    return primitive(lambda *_: types.int64)(emit)


_write, _subtract = _updater("xchg"), _updater("sub")  # each gives the former value


@primitive(lambda _task: types.int64)
def _address_of(_context: Any, builder: Any, _call: Any, task: Any) -> Any:
    return builder.ptrtoint(cgutils.alloca_once_value(builder, task), INT64)


@primitive(lambda like, _address: like)
def _task_at(_context: Any, builder: Any, _call: Any, like: Any, address: Any) -> Any:
    return builder.load(builder.inttoptr(address, like.type.as_pointer()), typ=like.type)


@expanded
def do_pieces(do: Any, board: Any, like: Any) -> None:
    """Call `do(task, piece)` for each piece that can be claimed. Tasks have the type of `like`."""
    while read(board, UNCLAIMED) > 0:
        piece = _subtract(board, UNCLAIMED, 1) - 1
        if piece >= 0:
            do(_task_at(like, read(board, TASK)), piece)
            _subtract(board, UNFINISHED, 1)


@expanded
def share(do: Any, board: Any, task: Any, pieces: int) -> None:
    """Post a task, work on it, and return once every piece is finished."""
    _write(board, TASK, _address_of(task))
    _write(board, UNFINISHED, pieces)
    _write(board, UNCLAIMED, pieces)
    do_pieces(do, board, task)
    while read(board, UNFINISHED) > 0:
        pass
