"""A TLS proxy on loopback, which passes everything on unchanged."""

import select
import socket
import socketserver
import ssl
import threading
from contextlib import contextmanager, suppress

from werkzeug.serving import generate_adhoc_ssl_context

CHUNK = 1 << 16


@contextmanager
def tls_proxy(port):
    """Yield the port of a proxy for the server on `port`. Its certificate is self-signed."""
    context = generate_adhoc_ssl_context()

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            with (
                suppress(OSError, ssl.SSLError),
                context.wrap_socket(self.request, server_side=True) as browser,
                socket.create_connection(("127.0.0.1", port)) as server,
            ):
                _relay({browser: server, server: browser})

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as proxy:
        proxy.daemon_threads = True
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        try:
            yield proxy.server_address[1]
        finally:
            proxy.shutdown()


def _relay(other_end):
    while True:
        for end in select.select(list(other_end), [], [])[0]:
            if not (data := end.recv(CHUNK)):
                return
            other_end[end].sendall(data)
