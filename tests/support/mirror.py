"""A mirror of MNIST on this machine."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.server import PATIENCE


@contextmanager
def mirror(files):
    """Serves bytes by path. While `flowing` is cleared, it stops halfway through each file."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests.append(self.path)
            body = files.get(self.path.lstrip("/"))
            if body is None:
                return self.send_error(404)
            self.send_response(200)
            self.send_header("Content-Length", len(body))
            self.end_headers()
            self.wfile.write(body[: len(body) // 2])
            server.flowing.wait(PATIENCE)
            if not self.path.startswith("/cut/"):
                self.wfile.write(body[len(body) // 2 :])
            return None

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.requests, server.flowing = [], threading.Event()
        server.flowing.set()
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        try:
            yield server
        finally:
            server.flowing.set()
            server.shutdown()
