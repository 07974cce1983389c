"""Start the server, say where it is, and stop it cleanly."""

import asyncio
import errno
import gc
import logging
import signal
import socket
import sys
import threading
import webbrowser
from contextlib import closing

import uvicorn
from uvicorn.server import HANDLED_SIGNALS

from descentlab.jobs.job import MB
from descentlab.jobs.lab import open_lab
from descentlab.jobs.scheduler import Workers
from descentlab.jobs.store.database import Database
from descentlab.server.access import Access, sign_in_link
from descentlab.server.app import create_app
from descentlab.server.settings import Settings
from descentlab.spec.refusal import Refusal

_OPEN_FILES = 10_000


def serve(settings: Settings) -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    _allow_many_connections()
    with closing(Database(settings.data_dir)) as db, _listen(settings) as listener:
        asyncio.run(_serve(settings, db, listener))


def _allow_many_connections() -> None:
    """A class needs more than the 256 or 1,024 open files that a shell allows by default."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(_OPEN_FILES, hard)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))


def _listen(settings: Settings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    address = settings.host, settings.port
    try:
        listener = socket.create_server(address, family=family, dualstack_ipv6=_is_dual(settings))
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise Refusal(
                f"Port {settings.port} is in use. Stop what uses it, or choose another with --port."
            ) from None
        raise Refusal(
            f"Cannot listen on {settings.host}, port {settings.port} ({error.strerror}). "
            "Check --host and --port."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # connections inherit it
    return listener


def _is_dual(settings: Settings) -> bool:
    """Every address includes the IPv4 ones, which the class link gives."""
    return settings.host == "::" and socket.has_dualstack_ipv6()


async def _serve(settings: Settings, db: Database, listener: socket.socket) -> None:
    access = await Access.load(db, settings)
    workers = Workers(db.folder, settings.workers, settings.worker_memory * MB)
    async with open_lab(db, workers, settings.scheduler, settings.unwatched_seconds) as lab:
        config = uvicorn.Config(
            create_app(settings, lab, access),
            lifespan="off",
            log_level="warning",
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=1,
            ws_max_size=4096,
            ws_per_message_deflate=False,  # it would run on the event loop
        )
        server = uvicorn.Server(config)
        # Cutting slow calls short is part of a clean stop, and no error.
        logging.getLogger("uvicorn.error").addFilter(lambda line: "graceful" not in str(line.msg))
        # Uvicorn raises a signal again once it has stopped, which would skip the lab's own stop.
        for number in HANDLED_SIGNALS:
            signal.signal(number, server.handle_exit)
        gc.freeze()  # a full collection over the imported modules would pause every stream
        _announce(settings, access, listener.getsockname()[1], workers.compiled.is_set())
        await server.serve([listener])


def _announce(settings: Settings, access: Access, port: int, compiled: bool) -> None:
    loopbacks = {"0.0.0.0": "127.0.0.1", "::": "127.0.0.1" if _is_dual(settings) else "::1"}
    host = loopbacks.get(settings.host, settings.host)
    local = f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"
    link = settings.public_address or local
    lines = [f"Descent Lab is at {local}", f"Its data is in {settings.data_dir}"]
    if access.owner_token and settings.token:
        lines.append(f"Sign in with your token at {link}")
    elif access.owner_token:
        link = sign_in_link(link, access.owner_token)
        lines.append(f"Sign in as its owner with this link, and keep it private: {link}")
    if not compiled:
        lines.append("Compiling the engine. This happens once, and takes under a minute.")
    print(*lines, "Press Ctrl-C to stop.", sep="\n", flush=True)
    if not settings.no_open:
        threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()
