"""A small OpenAI-compatible server on loopback, which answers by keywords or as a test tells it to."""

import json
import re
import threading
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from owl_core.assistant import Assistant


@dataclass
class Reply:
    body: str = ""
    status: int = 200
    headers: dict = field(default_factory=dict)
    hangs: bool = False


def completion(content, finish_reason="stop", **message):
    choice = {
        "index": 0,
        "finish_reason": finish_reason,
        "message": {"role": "assistant", "content": content} | message,
    }
    return Reply(json.dumps({"id": "1", "object": "chat.completion", "choices": [choice]}))


def by_keywords(request):
    """Give a text the classes whose names it contains, and name a group after its commonest long word."""
    instructions, data = request["messages"][0]["content"], json.loads(request["messages"][1]["content"])
    if "texts" in data:
        [(word, _)] = Counter(re.findall(r"\w{5,}", " ".join(data["texts"]).lower()) or ["other"]).most_common(1)
        return {"name": f"{word.title()} matters", "definition": f"Texts about {word}.", "parent": "Service"}
    classes = map(json.loads, re.findall(r'^- ("(?:[^"\\]|\\.)*")', instructions, re.MULTILINE))
    found = [name for name in classes if name.rpartition(" > ")[2].lower() in data["text"].lower()]
    return {"classes": found} if '"classes"' in instructions else {"class": [*found, "(no class)"][0]}


class Endpoint(ThreadingHTTPServer):
    """`script` holds the replies to the next requests, with None for an ordinary one."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.address = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests, self.headers, self.script, self.closing = [], [], [], threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.005], daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def assistant(self, **settings):
        return Assistant(self.address, "tiny", **settings)

    @property
    def texts(self):
        sent = [json.loads(request["messages"][1]["content"]) for request in self.requests]
        return [text for data in sent for text in data.get("texts") or [data["text"]]]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.requests.append(request)
        self.server.headers.append({name.lower(): value for name, value in self.headers.items()})
        scripted = self.server.script.pop(0) if self.server.script else None
        reply = scripted or completion(json.dumps(by_keywords(request)))
        if reply.hangs:
            self.server.closing.wait()
        body = reply.body.encode()
        with suppress(ConnectionError):
            self.send_response(reply.status)
            for name, value in (
                {"content-type": "application/json", "content-length": len(body)} | reply.headers
            ).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *arguments):
        pass
