"""Threads that join in a large network's products while other cores are idle."""

import threading
import time
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from descentlab.engine.architecture import Array
from descentlab.engine.cores import spare_cores
from descentlab.engine.simd.compiler import kernel
from descentlab.engine.simd.matrix import start_of
from descentlab.engine.simd.products import help_with_products
from descentlab.engine.simd.sharing import OPEN

T = TypeVar("T")
WORTH_SHARING = 50_000_000  # parameters × rows in a block: about a millisecond
# Threads that get less than this share of their cores are in somebody's way, and take a rest.
IDLE_SHARE, REST_SECONDS = 0.7, 0.5


@kernel
def assist(board: Array) -> None:
    help_with_products(start_of(board))


class Crew:
    def __init__(self, board: Array) -> None:
        self._board = board
        self._resting_until = 0.0

    def call(self, function: Callable[..., T], *arguments: Any) -> T:
        """Call a kernel that works beside this crew's board."""
        started, used = time.perf_counter(), time.process_time()
        helpers = spare_cores()
        if not helpers or started < self._resting_until:
            return function(*arguments)
        slots = self._board.view(np.int64)
        slots[OPEN] = 1
        threads = [
            threading.Thread(target=assist, args=(self._board,), daemon=True)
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
