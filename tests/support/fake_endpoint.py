"""An OpenAI-compatible server on loopback, whose replies a test scripts."""

import json
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace


def completion(text, finish="stop", **more):
    return 200, {}, json.dumps({"choices": [{"message": {"content": text, **more}, "finish_reason": finish}]})


def error(status, /, **fields):
    return status, {}, json.dumps({"error": fields})


def prompt_of(body):
    content = body["messages"][-1]["content"]
    return content if isinstance(content, str) else "\n".join(part.get("text", "[image]") for part in content)


@contextmanager
def serving(answer):
    """`answer` maps a prompt to a text, or to a status, headers and a body. It can be replaced while serving.

    So can `respond`, which does the same for a whole request, if the prompt alone is not enough.
    """
    state = SimpleNamespace(
        respond=lambda request: state.answer(request.prompt),
        answer=answer,
        requests=[],
        in_flight=0,
        most_in_flight=0,
        connections=0,
    )
    lock = threading.Lock()

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True
        wbufsize = -1  # one packet for each answer

        def setup(self):
            super().setup()
            with lock:
                state.connections += 1

        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            with lock:
                request = {"body": body, "prompt": prompt_of(body), "headers": self.headers, "time": time.monotonic()}
                state.requests.append(SimpleNamespace(**request))
                state.in_flight += 1
                state.most_in_flight = max(state.most_in_flight, state.in_flight)
            result = state.respond(SimpleNamespace(**request))
            with lock:
                state.in_flight -= 1
            status, headers, text = completion(result) if isinstance(result, str) else result
            with suppress(OSError):  # the client may have given up
                self.send_response(status)
                usual = {"Content-Type": "application/json", "Content-Length": len(text.encode())}
                for name, value in (usual | headers).items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(text.encode())

        def log_message(self, *_):
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 128

        def handle_error(self, *_):
            pass

    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        state.url = f"http://127.0.0.1:{server.server_port}/v1"
        try:
            yield state
        finally:
            server.shutdown()
