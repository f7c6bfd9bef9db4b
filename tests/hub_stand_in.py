"""As much of the Hub's API, on loopback, as the real client needs to upload and download a model."""

import base64
import hashlib
import json
import re
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.address, self.repos = f"http://127.0.0.1:{self.server_port}", {}

    def sha(self, repo):
        return hashlib.sha1(b"".join(self.repos[repo].values())).hexdigest()


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def reply(self, body, status=200, **headers):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content_Length": len(body), **headers}.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def do_POST(self):
        hub, body = self.server, self.rfile.read(int(self.headers["Content-Length"]))
        if self.path == "/api/repos/create":
            repo = "{organization}/{name}".format(**json.loads(body))
            hub.repos.setdefault(repo, {})
            return self.reply({"url": f"{hub.address}/{repo}"})
        if "/preupload/" in self.path:
            files = json.loads(body)["files"]
            return self.reply(
                {"files": [{"path": f["path"], "uploadMode": "regular", "shouldIgnore": False} for f in files]}
            )
        if match := re.match("/api/models/(.+)/commit/", self.path):
            for line in map(json.loads, body.splitlines()):
                if line["key"] == "file":
                    hub.repos[match[1]][line["value"]["path"]] = base64.b64decode(line["value"]["content"])
                elif line["key"] == "deletedFile":
                    del hub.repos[match[1]][line["value"]["path"]]
            sha = hub.sha(match[1])
            return self.reply({"commitUrl": f"{hub.address}/{match[1]}/commit/{sha}", "commitOid": sha})
        return self.reply({})

    def do_GET(self):
        hub = self.server
        match = re.fullmatch(
            r"(?:/api/models)?/([^/]+/[^/]+)(?:/(\w+)/[^/]+/?(.*))?", unquote(urlsplit(self.path).path)
        )
        if not match or match[1] not in hub.repos:
            return self.reply({}, 404, X_Error_Code="RepoNotFound")
        repo, action, name = match.groups()
        files = hub.repos[repo]
        if action == "tree" and not name:
            return self.reply(
                [
                    {"type": "file", "path": n, "size": len(c), "oid": hashlib.sha1(c).hexdigest()}
                    for n, c in files.items()
                ]
            )
        if action in (None, "revision"):
            return self.reply({"id": repo, "sha": hub.sha(repo), "siblings": [{"rfilename": name} for name in files]})
        if action == "resolve" and name in files:
            return self.reply(files[name], ETag=hashlib.sha1(files[name]).hexdigest(), X_Repo_Commit=hub.sha(repo))
        return self.reply({}, 404, X_Error_Code="EntryNotFound")

    do_HEAD = do_GET
