"""A loopback server that speaks OpenAI's Responses API from a script."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

API_KEY = "sk-test-0123456789abcdefghijklmnop"


class Reply(NamedTuple):
    body: dict
    status: int = 200
    hangs_up: bool = False
    retry_after: str | None = None


def _response(item, **fields):
    usage = {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}
    usage["input_tokens_details"] = {"cached_tokens": 0}
    usage["output_tokens_details"] = {"reasoning_tokens": 0}
    head = {"id": "resp_1", "object": "response", "created_at": 1, "model": "gpt-5"}
    return Reply({**head, "status": "completed", "output": [item], "usage": usage, **fields})


def says(text, **fields):
    content = [{"type": "output_text", "text": text, "annotations": []}]
    message = {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed"}
    return _response({**message, "content": content}, **fields)


def calls(tool, **arguments):
    call = {"type": "function_call", "id": f"fc_{tool}", "call_id": f"call_{tool}"}
    return _response({**call, "name": tool, "arguments": json.dumps(arguments)})


def runs_out(text):
    return says(text, status="incomplete", incomplete_details={"reason": "max_output_tokens"})


def is_filtered(text):
    return says(text, status="incomplete", incomplete_details={"reason": "content_filter"})


def has_no_quota():
    error = {"message": "No quota.", "type": "insufficient_quota", "code": "insufficient_quota"}
    return Reply({"error": error}, 429)


def fails(status):
    return Reply({"error": {"message": f"Trouble with the key {API_KEY}."}}, status)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"  # So that a client keeps its connection, as with a real one.

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        reply = self.server.answer(request)
        body = json.dumps(reply.body).encode()
        self.send_response(reply.status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("X-Should-Retry", "false")  # Leaves retrying to the engine.
        if reply.retry_after:
            self.send_header("Retry-After", reply.retry_after)
        self.end_headers()
        self.close_connection = reply.hangs_up
        self.wfile.write(body[: len(body) // 2] if reply.hangs_up else body)

    def log_message(self, *message):
        pass


class Provider(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests = []
        self.answer = lambda request: fails(400)

    def replies(self, *replies):
        """One for each request, and the last for any more."""
        self.answer = lambda request: replies[min(len(self.requests), len(replies)) - 1]

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.005], daemon=True).start()
        return self

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()
