"""A worker's life: answer calls until the server's end of the pipe closes."""

import os
import pickle
import sys
import traceback
from pathlib import Path
from queue import SimpleQueue
from threading import Event, Thread

from descentlab.engine.cores import limit_spare_cores
from descentlab.jobs.process import LENGTH, Abandoned, Context, encode
from descentlab.spec.refusal import Refusal


def listen(descriptor: int, calls: SimpleQueue[tuple[bytes, Event]]) -> None:
    abandoned = Event()
    with open(descriptor, "rb") as pipe:
        while len(prefix := pipe.read(LENGTH.size)) == LENGTH.size:
            message = pipe.read(*LENGTH.unpack(prefix))
            if not message:
                abandoned.set()
            elif len(message) == 1:
                limit_spare_cores(message[0])
            else:
                abandoned = Event()
                calls.put((message, abandoned))
    # The server has gone, however it ended. Leave even in the middle of a long call.
    os._exit(0)


def answer(context: Context, message: bytes) -> bytes:
    try:
        function, arguments = pickle.loads(message)
        return encode((True, function(context, *arguments)))
    except Abandoned:
        return encode((True, None))
    except Refusal as refusal:
        return encode((False, refusal))
    except MemoryError:
        return encode((False, Refusal("There is not enough memory. Use a smaller model or data.")))
    except Exception as error:
        failure = RuntimeError(f"{type(error).__name__}: {error}")
        failure.add_note(traceback.format_exc())
        return encode((False, failure))


def main() -> None:
    calls: SimpleQueue[tuple[bytes, Event]] = SimpleQueue()
    # On Windows a library that is loading looks at standard input, and would wait for its reader.
    requests = os.dup(sys.stdin.fileno())
    os.dup2(os.open(os.devnull, os.O_RDONLY), sys.stdin.fileno())
    Thread(target=listen, args=[requests, calls], daemon=True).start()
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # a stray print must not enter the pipe
    context = Context(Path(sys.argv[1]))
    while True:
        message, context.abandoned = calls.get()
        try:
            replies.write(answer(context, message))
            replies.flush()
        except OSError:  # a broken pipe
            os._exit(0)


main()
