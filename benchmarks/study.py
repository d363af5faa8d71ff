"""The study commands, the cost of `tell` as answers pile up, and the wait for the page's next item.

All rows are simulated. The `page` parts need playwright, and chromium on PATH.
"""

import http.client
import json
import os
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager
from functools import partial
from itertools import count
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import polars as pl
from timing import main, seconds, wanted

import whichnext as wn

ROWS = 100_000
CLASSES = ["a", "b", "c", "d"]
COMMAND = [sys.executable, "-m", "whichnext"]
# From the key's event until the frame after the one that shows another item.
STOPWATCH = """
window.waits = [];
addEventListener("keydown", (event) => (window.pressed = event.timeStamp), true);
new MutationObserver(() => {
  const began = window.pressed;
  if (!began || !document.querySelector(".item .caption")) return;
  window.pressed = null;
  requestAnimationFrame(() => setTimeout(() => waits.push(performance.now() - began)));
}).observe(document.querySelector(".item"), { childList: true });
"""


def pool(text=False):
    """(rows, the index of each row's class)."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(ROWS, 12))
    truth = (X[:, :4] + 0.3 * rng.normal(size=(ROWS, 4))).argmax(axis=1)
    if not text:
        return pl.DataFrame(X.round(4), orient="row"), truth
    words = rng.zipf(1.3, (ROWS, 20)) % 5000 + 40 * (rng.random((ROWS, 20)) < 0.3) * truth[:, None]
    return pl.DataFrame({"text": [" ".join(f"w{word}" for word in row) for row in words]}), truth


def command(*args):
    subprocess.run([*COMMAND, *map(str, args)], check=True, capture_output=True)


def shapes():
    """By title: the rows, their answers, how many of those are known, and the goal."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1_000_000, 8)).round(3)
    tall, classes = pl.DataFrame(X), np.array(CLASSES)[X[:, :4].argmax(axis=1)]
    yield "300 rows, maximize", tall[:300], np.sin(X[:300, 0]) + X[:300, 1], 30, "--maximize"
    yield "1,000,000 rows, classify", tall, classes, 300, "--classify"
    yield "20,000 of 100,000 answered", tall[:ROWS], classes[:ROWS], 20_000, "--classify"
    X = rng.normal(size=(5000, 1000)).round(2)
    yield "5,000 x 1,000, regress", pl.DataFrame(X), X[:, 0] + X[:, 1], 100, "--regress"
    words = rng.zipf(1.3, (3000, 1500)) % 20_000
    texts = pl.DataFrame({"text": [" ".join(f"w{word}" for word in row) for row in words]})
    yield (
        "3,000 long texts, 60 classes",
        texts,
        np.char.add("c", (words[:, 0] % 60).astype(str)),
        300,
        "--classify",
    )


def commands(data):
    """A round of 100 rows, each command once and as a whole process."""
    for title, rows, answers, known, goal in shapes():
        if not wanted(title):
            continue
        with tempfile.TemporaryDirectory() as folder:
            os.environ["WHICHNEXT_CACHE"] = folder
            study, file, sheet = (f"{folder}/{name}" for name in ("s", "rows.csv", "round.csv"))
            filled = pl.when(pl.int_range(len(rows)) < known).then(pl.Series(answers))
            rows.with_columns(y=filled).write_csv(file)
            steps = {
                "new": ("new", study, file, goal, "y", "--text-model", "tfidf"),
                "ask": ("ask", study, "-n", 100, "--out", sheet),
                "tell": ("tell", study, sheet),
                "status": ("status", study),
                "again": ("status", study),
                "export": ("export", study),
            }
            print(f"{title:30}", end="")
            for name, args in steps.items():
                if name == "tell":
                    asked = pl.read_csv(sheet, infer_schema_length=None)
                    asked.with_columns(y=answers[asked["id"].to_numpy()]).write_csv(sheet)
                print(f" {name} {seconds(partial(command, *args), 1):.2f} s", end="", flush=True)
            print()


def tell(data):
    rows, truth = pool()
    with tempfile.TemporaryDirectory() as folder:
        studies, fresh = {}, count(60_000)
        for answers in (50, 50_000):
            studies[answers] = study = wn.Study.create(f"{folder}/{answers}", rows, "classify")
            with study.writing() as log:  # a call for each answer, as labelling makes them
                for i in range(answers):
                    event = {"kind": "answer", "ids": [i], "outcomes": {"y": [CLASSES[truth[i]]]}}
                    log.append([event], "benchmark", "tell")

        works = {
            "Study(path).tell": (100, lambda path: wn.Study(path).tell([next(fresh)], ["a"])),
            "whichnext tell": (5, lambda path: command("tell", path, f"{next(fresh)}=a")),
            "whichnext status --quick": (3, lambda path: command("status", path, "--quick")),
            "whichnext export": (1, lambda path: command("export", path)),
        }
        for name, (repeats, work) in works.items():
            few, many = (seconds(partial(work, one.path), repeats) for one in studies.values())
            print(f"{name:26} 50 answers {few:.4f} s | 50,000 {many:.4f} s | {many / few:.2f}x")


@contextmanager
def served(path):
    command = [*COMMAND, "serve", str(path), "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            yield server.stdout.readline().decode().strip()
        finally:
            server.send_signal(signal.SIGINT)


def colleague(link, name, truth, pause, stop, waits, at_random):
    """Labels through the page's API, and notes each wait and whether a refit was running."""
    connection = http.client.HTTPConnection(urlsplit(link).netloc)

    def post(path, **body):
        text = json.dumps({"session": name, "by": name} | body)
        connection.request("POST", f"/api/label/{path}", text, {"Content-Type": "application/json"})
        return json.load(connection.getresponse())

    reply, rng = post("next"), np.random.default_rng(int(name))
    while not stop.wait(rng.uniform(0.5, 1.5) * pause):
        i, began = reply["item"]["id"], time.perf_counter()
        refitting, reply = reply["refitting"], post("answer", id=i, value=CLASSES[truth[i]])
        waits.append((1000 * (time.perf_counter() - began), refitting and reply["refitting"]))
        at_random.append(reply["at_random"])


def page(data, text=False, pause=0.5, keys=50):
    """One person in Chromium and nine at the API, each giving a label every `pause` seconds."""
    from playwright.sync_api import sync_playwright

    rows, truth = pool(text)
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        encoding = wn.Encoding(text_model="tfidf")
        study = wn.Study.create(
            Path(folder, "s"), rows, "classify", encoding=encoding, classes=CLASSES
        )
        study.tell(range(1000), [CLASSES[code] for code in truth[:1000]])
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        tab.add_init_script('localStorage.setItem("whichnext name", "browser")')
        stop, waits, during, at_random = threading.Event(), [], [], []
        with served(study.path) as link:
            began = time.perf_counter()
            tab.goto(link)
            tab.wait_for_selector(".item .caption", timeout=300_000)
            print(f"the first item after {time.perf_counter() - began:.1f} s")
            while not study.asked_by("queue"):
                time.sleep(0.1)
            print(f"the first chosen rows after {time.perf_counter() - began:.1f} s")
            time.sleep(0.5)  # for the spares, which follow them
            tab.evaluate(STOPWATCH)
            shared = truth, pause, stop, waits, at_random
            others = [
                threading.Thread(target=colleague, args=(link, str(k), *shared)) for k in range(9)
            ]
            for other in others:
                other.start()
            for _ in range(keys):
                i = int(tab.inner_text(".item .caption").split()[-1])
                during.append(tab.get_by_text("learning…").count() > 0)
                tab.keyboard.press(str(truth[i] + 1))
                time.sleep(pause)
                tab.locator(".item .caption").filter(has_not_text=f"id {i}").wait_for()
            stop.set()
            for other in others:
                other.join()
            shown = list(zip(tab.evaluate("waits"), during, strict=True))
        summarise("key to screen, in Chromium", shown)
        summarise("request to reply, the other nine", waits)
        held = (study.journal()["event"] == "hold").sum()
        print(f"{len(shown) + len(waits)} labels; {held} rows were not from the queue")
        print(f"of the other nine's {len(at_random)}, {sum(at_random)} came at random")


def summarise(title, waits):
    for name, times in (
        ("", [t for t, _ in waits]),
        (", during a refit", [t for t, r in waits if r]),
    ):
        if times:
            middle, slow = statistics.median(times), np.percentile(times, 95)
            print(f"{title + name:50} median {middle:3.0f} ms | 95% {slow:3.0f} ms | {len(times)}")


if __name__ == "__main__":
    parts = {"commands": commands, "tell": tell, "page": page}
    main(__doc__, parts | {"page-text": partial(page, text=True)})
