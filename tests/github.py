"""GitHub in miniature, for the real `gh`: one pull request behind a Unix socket, with GitHub's documented rules."""

import itertools
import json
import re
import socketserver
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qs, unquote, urlsplit

URL = "https://github.com/acme/shop"
BOT = "github-actions[bot]"
MAX_BODY = 65_536
LOGINS = {"dummy-bot": BOT, "dummy-read-only": BOT, "dummy-maria": "maria"}
PERMISSIONS = {"maria": "admin", "walter": "write", "author": "write", "rita": "read"}
NOT_ACCESSIBLE = "Resource not accessible by integration"


class Error(Exception):
    def __init__(self, status, message, *errors, headers=None):
        self.answer = status, {"message": message, "errors": list(errors)}, headers or {}


def rate_limit(seconds):
    return Error(403, "You have exceeded a secondary rate limit.", headers={"Retry-After": str(seconds)})


class GitHub:
    """Pull request 7 of acme/shop, by `author`. Its git remote is a bare repository in the world."""

    def __init__(self, world):
        self.world = world
        self.remote = world.root / "shop.git"
        self.title, self.body, self.from_fork = "Simplify average", "Nobody passes an empty list.", False
        self.base_branch = "main"
        self.page_size = 100
        self.may_resolve = True
        self.hidden_from_diff = []
        """Files that are listed with their hunks, though a comment on them is rejected."""
        self.reviews, self.inline, self.conversation = [], [], []
        self.requests = []
        self.before, self.after = {}, {}
        """Functions to call round a request, by its method and the end of its path. Each is used once."""
        self._ids = itertools.count(1000)
        self._lock = threading.Lock()

    def git(self, *args):
        return self.world.git(*args, cwd=self.remote)

    @property
    def head(self):
        return self.git("rev-parse", "refs/pull/7/head")

    @property
    def writes(self):
        return [request for request in self.requests if request[0] != "GET"]

    @property
    def published(self):
        return "\n".join(comment["body"] for comment in (*self.reviews, *self.inline, *self.conversation))

    def comment(self, login, body, **fields):
        if len(body) > MAX_BODY:
            raise Error(422, "Validation Failed", {"message": f"Body is too long (maximum is {MAX_BODY} characters)"})
        if not body.strip():
            raise Error(422, "Validation Failed", {"message": "Body cannot be blank"})
        number = next(self._ids)
        identity = {"id": number, "node_id": f"C_{number}", "html_url": f"{URL}/pull/7#c{number}"}
        return {**identity, "user": {"login": login}, "body": body, **fields}

    def answer(self, method, url, token, body):
        """Return the status, the JSON and the headers."""
        path = urlsplit(url).path
        kind = method
        if path == "/graphql" and not body["query"].lstrip().startswith("mutation"):
            kind = "GET"
        key = f"{kind} {path.rpartition('/')[2]}"
        self.requests.append((kind, path))
        try:
            if token not in LOGINS:
                raise Error(401, "Bad credentials")
            if kind != "GET" and token == "dummy-read-only":
                raise Error(403, NOT_ACCESSIBLE)
            self.before.pop(key, str)()
            with self._lock:
                payload = self._route(method, path, LOGINS[token], body)
            self.after.pop(key, str)()
        except Error as error:
            return error.answer
        if isinstance(payload, list):
            return self._page(payload, url)
        return {"DELETE": 204}.get(method, 200), payload, {}

    def _page(self, items, url):
        query = parse_qs(urlsplit(url).query)
        size, number = min(int(query.get("per_page", [30])[0]), self.page_size), int(query.get("page", [1])[0])
        headers = {}
        if number * size < len(items):
            following = f"https://api.github.com{urlsplit(url).path}?per_page={size}&page={number + 1}"
            headers["Link"] = f'<{following}>; rel="next"'
        return 200, items[(number - 1) * size : number * size], headers

    def _route(self, method, path, login, body):
        routes = {
            "GET /user": lambda: self._user(login),
            "POST /graphql": lambda: self._graphql(login, body["query"], body["variables"]),
            "GET pulls/7": self._pull,
            r"GET compare/(\w+)\.\.\.(\w+)": lambda *ends: {
                "merge_base_commit": {"sha": self.git("merge-base", *ends)}
            },
            "GET pulls/7/files": self._files,
            "GET pulls/7/reviews": lambda: list(self.reviews),
            "GET pulls/7/comments": lambda: list(self.inline),
            "GET issues/7/comments": lambda: list(self.conversation),
            "GET collaborators/(.+)/permission": lambda name: {"permission": PERMISSIONS.get(unquote(name), "none")},
            "POST pulls/7/reviews": lambda: self._add_review(login, body),
            "POST issues/7/comments": lambda: self._add_comment(login, body),
            r"PUT pulls/7/(reviews)/(\d+)": lambda *which: self._edit(*which, body),
            r"PATCH (issues|pulls)/comments/(\d+)": lambda *which: self._edit(*which, body),
            r"DELETE (issues|pulls)/comments/(\d+)": self._delete,
        }
        for pattern, action in routes.items():
            if found := re.fullmatch(pattern, f"{method} {path.removeprefix('/repos/acme/shop/')}"):
                return action(*found.groups())
        raise Error(404, "Not Found")

    def _user(self, login):
        if login == BOT:
            raise Error(403, NOT_ACCESSIBLE)
        return {"login": login}

    def _pull(self):
        base = self.git("rev-parse", "main")
        return {
            "title": self.title,
            "body": self.body,
            "user": {"login": "author"},
            "base": {"ref": self.base_branch, "sha": base, "repo": {"id": 1}},
            "head": {"ref": "work", "sha": self.head, "repo": {"id": 2 if self.from_fork else 1}},
            "commits": int(self.git("rev-list", "--count", "main..refs/pull/7/head")),
        }

    def _files(self, commit="refs/pull/7/head"):
        files = []
        for section in re.split(r"(?m)^diff --git ", self.git("diff", "--find-renames", f"main...{commit}"))[1:]:
            old, new = re.match(r"a/(.*) b/(.*)", section).groups()
            file = {"filename": new}
            if old != new:
                file["previous_filename"] = old
            if "\n@@" in section:
                file["patch"] = section[section.index("\n@@") + 1 :]
            files.append(file)
        return files

    def _add_review(self, login, review):
        if review.get("event") != "COMMENT":
            raise Error(422, "Unprocessable Entity", "This mock takes only submitted reviews")
        patches = {file["filename"]: file.get("patch", "") for file in self._files(review["commit_id"])}
        for comment in review["comments"]:
            if comment["path"] not in patches or comment["path"] in self.hidden_from_diff:
                raise Error(422, "Unprocessable Entity", "Path could not be resolved")
            _require_in_one_hunk(comment, patches[comment["path"]])
        added = self.comment(login, review["body"], commit_id=review["commit_id"])
        thread = {"pull_request_review_id": added["id"], "resolved_by": None, "editor": None}
        self.inline += [self.comment(login, **comment, **thread) for comment in review["comments"]]
        self.reviews.append(added)
        return added

    def _add_comment(self, login, body):
        self.conversation.append(self.comment(login, body["body"]))
        return self.conversation[-1]

    def _find(self, kind, number):
        comments = {"reviews": self.reviews, "pulls": self.inline, "issues": self.conversation}[kind]
        for comment in comments:
            if comment["id"] == int(number):
                return comments, comment
        raise Error(404, "Not Found")

    def _edit(self, kind, number, body):
        _, comment = self._find(kind, number)
        comment["body"] = self.comment("", body["body"])["body"]
        return comment

    def _delete(self, kind, number):
        comments, comment = self._find(kind, number)
        comments.remove(comment)

    def _graphql(self, login, query, variables):
        if "viewer" in query:
            return {"data": {"viewer": {"login": login}}}
        if "resolveReviewThread" in query:
            if not self.may_resolve:
                return {"data": {"resolveReviewThread": None}, "errors": [{"message": NOT_ACCESSIBLE}]}
            self._find("pulls", variables["id"].removeprefix("T_"))[1]["resolved_by"] = login
            return {"data": {"resolveReviewThread": {"thread": {"id": variables["id"]}}}}
        if not 1 <= variables["size"] <= 100:
            return {"errors": [{"message": "Requesting that many records exceeds the `first` limit of 100 records."}]}
        threads = [_thread(comment) for comment in self.inline if "in_reply_to_id" not in comment]
        start = int((variables["after"] or "cursor-0").removeprefix("cursor-"))
        end = start + min(variables["size"], self.page_size)
        page = {
            "nodes": threads[start:end],
            "pageInfo": {"hasNextPage": end < len(threads), "endCursor": f"cursor-{end}"},
        }
        return {"data": {"repository": {"pullRequest": {"reviewThreads": page}}}}


def _thread(comment):
    resolver, editor = comment.get("resolved_by"), comment.get("editor")
    return {
        "id": f"T_{comment['id']}",
        "isResolved": resolver is not None,
        "resolvedBy": resolver and {"login": resolver},
        "comments": {"nodes": [{"id": comment["node_id"], "editor": editor and {"login": editor}}]},
    }


def _require_in_one_hunk(comment, patch):
    hunk_of = {}
    for row in patch.split("\n"):
        if header := re.match(r"@@ -(\d+)\S* \+(\d+)", row):
            hunk, lines = row, {"LEFT": int(header[1]), "RIGHT": int(header[2])}
        for side in {"-": ["LEFT"], "+": ["RIGHT"], " ": ["LEFT", "RIGHT"]}.get(row[:1], []):
            hunk_of[side, lines[side]] = hunk
            lines[side] += 1
    end = hunk_of.get((comment["side"], comment["line"]))
    if end is None:
        raise Error(422, "Unprocessable Entity", "Line could not be resolved")
    if "start_line" in comment:
        start = hunk_of.get((comment.get("start_side"), comment["start_line"]))
        if start != end or comment["start_line"] >= comment["line"]:
            raise Error(422, "Unprocessable Entity", "start_line must precede the end line, in the same hunk")


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def respond(self):
        token = self.headers.get("Authorization", "").rpartition(" ")[2]
        body = json.loads(self._read_body() or "null")
        status, payload, headers = self.server.github.answer(self.command, self.path, token, body)
        data = b"" if status == 204 else json.dumps(payload).encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(data), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = respond

    def _read_body(self):
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        data = b""
        while size := int(self.rfile.readline(), 16):
            data += self.rfile.read(size + 2)[:-2]
        self.rfile.readline()
        return data


@contextmanager
def new_github(world, gh):
    """Serve the world's `gh`, signed in as a workflow is, and send its git to the bare repository."""
    github, socket = GitHub(world), world.root / "github.sock"
    (world.bin / "gh").symlink_to(gh)
    world.write("~/.config/gh/config.yml", f'version: "1"\nhttp_unix_socket: {socket}\n')
    world.env |= {"GH_TOKEN": "dummy-bot", "GH_TELEMETRY": "false", "GH_NO_UPDATE_NOTIFIER": "1"}
    world.git("init", "-qb", "main", "--bare", github.remote)
    github.git("config", "uploadpack.allowFilter", "true")
    world.git("config", "--global", f"url.file://{github.remote}.insteadOf", URL)
    with socketserver.ThreadingUnixStreamServer(str(socket), _Handler) as server:
        server.github, server.daemon_threads = github, True
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield github
        finally:
            server.shutdown()
