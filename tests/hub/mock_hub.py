"""A Hugging Face Hub on loopback: enough of its API to create repositories, commit to them and load from them."""

import base64
import hashlib
import json
import re
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

USER, TOKEN = "lab", "dummy-token"


@dataclass
class Repo:
    private: bool
    files: dict = field(default_factory=dict)
    commits: int = 0
    full: bool = False  # refuses commits

    @property
    def sha(self):
        return hashlib.sha1(repr(sorted(self.files.items())).encode()).hexdigest()


class MockHub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url, self.repos = f"http://127.0.0.1:{self.server_port}", {}

    def environment(self, home):
        """What a process needs, before it imports huggingface_hub, to use this Hub and no other."""
        switches = {"HF_HUB_OFFLINE": "0", "HF_HUB_DISABLE_XET": "1", "HF_HUB_DISABLE_PROGRESS_BARS": "1"}
        places = {"HF_HOME": home, "HF_HUB_CACHE": home / "hub", "HF_TOKEN_PATH": home / "token"}
        direct = {"NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1"}
        return {"HF_ENDPOINT": self.url, "HF_TOKEN": TOKEN} | switches | direct | {k: str(v) for k, v in places.items()}


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def answer(self, content, status=200, headers=()):
        body = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in {"Content-Length": str(len(body)), **dict(headers)}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def route(self):
        path, body = unquote(urlsplit(self.path).path), self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.headers.get("Authorization") != f"Bearer {TOKEN}":
            return self.answer({"error": "Invalid credentials"}, 401)
        if path == "/api/validate-yaml":
            return self.answer({})
        if path == "/api/repos/create":
            return self.create(json.loads(body))
        match = re.fullmatch(r"(?:/api/models)?/([^/]+/[^/]+)(?:/(\w+)/[^/]+/?(.*))?", path)
        if not match or match[1] not in self.server.repos:
            return self.answer({"error": "Repository not found"}, 404, {"X-Error-Code": "RepoNotFound"})
        return self.serve(*match.groups(), body)

    do_GET = do_HEAD = do_POST = route

    def create(self, request):
        name = f"{request.get('organization') or USER}/{request['name']}"
        status = 409 if name in self.server.repos else 200
        private = bool(request.get("private")) or request.get("visibility") == "private"
        self.server.repos.setdefault(name, Repo(private))
        self.answer({"url": f"{self.server.url}/{name}"}, status)

    def serve(self, name, action, file, body):
        repo = self.server.repos[name]
        if action in (None, "revision"):
            siblings = [{"rfilename": path} for path in repo.files]
            self.answer({"id": name, "sha": repo.sha, "private": repo.private, "siblings": siblings})
        elif action == "tree" and not file:
            self.answer([{"type": "file", "path": k, "size": len(v), "oid": "0"} for k, v in repo.files.items()])
        elif action == "preupload":
            mode = {"uploadMode": "regular", "shouldIgnore": False}
            self.answer({"files": [{"path": item["path"], **mode} for item in json.loads(body)["files"]]})
        elif action == "commit":
            self.commit(name, repo, [json.loads(line) for line in body.splitlines()])
        elif action == "resolve" and file in repo.files:
            tag = hashlib.sha1(repo.files[file]).hexdigest()
            self.answer(repo.files[file], headers={"ETag": f'"{tag}"', "X-Repo-Commit": repo.sha})
        else:
            self.answer({"error": "Entry not found"}, 404, {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": repo.sha})

    def commit(self, name, repo, lines):
        if repo.full:
            return self.answer({"error": "Storage limit reached"}, 403)
        for line in lines:
            if line["key"] == "file":
                repo.files[line["value"]["path"]] = base64.b64decode(line["value"]["content"])
            elif line["key"] == "deletedFile":
                del repo.files[line["value"]["path"]]
        repo.commits += 1
        return self.answer({"commitOid": repo.sha, "commitUrl": f"{self.server.url}/{name}/commit/{repo.sha}"})
