import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Webhook(ThreadingHTTPServer):
    """Keeps what is posted to each path. A path in `refusals` first answers 500 that many times."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.received, self.refusals = [], {}
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def bodies(self, path):
        return [body for where, body in self.received if where == path]

    def __exit__(self, *details):
        self.shutdown()
        super().__exit__(*details)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if refused := self.server.refusals.get(self.path):
            self.server.refusals[self.path] -= 1
        else:
            self.server.received.append((self.path, body))
        self.send_response(500 if refused else 200)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *_arguments):
        pass
