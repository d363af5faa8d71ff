import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import httpx
import pytest

import whichnext as wn
from whichnext.study.serving import jobs, worker
from whichnext.web import app

WORDS = {"fruit": "ripe apple pear", "car": "engine wheel brake", "sea": "wave tide coral"}
MARKUP = "<img src=x onerror='window.sprung=1'> rarest of them all"


@pytest.fixture
def threads(monkeypatch):
    """Fits in threads, which start at once. One test of the command runs the real processes."""

    def submit(self, job, by, *args):
        return pool.submit(job, wn.Study(self._path, by=by), *args)

    with ThreadPoolExecutor(1) as pool:
        monkeypatch.setattr(worker.Worker, "submit", submit)
        monkeypatch.setattr(jobs, "warm_up", lambda study: None)  # it would embed any images
        yield


@pytest.fixture
def serve(tmp_path, threads):
    """Starts a server on loopback, and gives a client of it."""
    with ExitStack() as stack:

        def start(study=None, token=None):
            listener = stack.enter_context(app.listen("127.0.0.1", 0))
            server = app.server(app.make_app(study and study.path, tmp_path, token))
            thread = threading.Thread(target=server.run, args=([listener],))
            thread.start()
            stack.callback(thread.join)
            stack.callback(setattr, server, "should_exit", True)
            link = f"http://127.0.0.1:{listener.getsockname()[1]}"
            client = httpx.Client(base_url=link, timeout=200, trust_env=False, verify=False)
            return stack.enter_context(client)

        yield start


@pytest.fixture
def texts(tmp_path):
    """Simulated texts: id i is about the class i % 3, and the last holds markup."""
    rows = [f"note {i} on {list(WORDS.values())[i % 3]}" for i in range(90)] + [MARKUP]
    encoding = wn.Encoding(text=["text"], text_model="tfidf")
    path, goal = tmp_path / "texts.study", {"topic": "classify"}
    return wn.Study.create(path, {"text": rows}, goal, "logistic", encoding=encoding, classes=WORDS)
