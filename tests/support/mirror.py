"""A mirror of MNIST on this machine."""

import socket
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import StreamRequestHandler, ThreadingTCPServer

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


@contextmanager
def socks_proxy(port):
    """A SOCKS5 proxy that takes every request to one port of this machine, and notes its host."""

    class Handler(StreamRequestHandler):
        def handle(self):
            self.rfile.read(self.rfile.read(2)[1])
            self.wfile.write(b"\5\0")
            server.hosts.append(self.rfile.read(self.rfile.read(5)[4] + 2)[:-2].decode())
            self.wfile.write(b"\5\0\0\1" + bytes(6))
            with socket.create_connection(("127.0.0.1", port)) as onward:
                onward.sendall(b"".join(iter(self.rfile.readline, b"\r\n")) + b"\r\n")
                while chunk := onward.recv(1 << 16):
                    self.wfile.write(chunk)

    with ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.hosts, server.url = [], f"socks5://127.0.0.1:{server.server_address[1]}"
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        try:
            yield server
        finally:
            server.shutdown()
