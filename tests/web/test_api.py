"""The JSON API, and who may use it."""

import io
import math
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import numpy as np
import openpyxl
import pytest
from PIL import Image

import whichnext as wn
from whichnext.cli import main
from whichnext.errors import FitError
from whichnext.features.encoder import Encoder
from whichnext.study.serving import jobs, queue, supply
from whichnext.study.serving.desk import Desk
from whichnext.study.serving.worker import Worker
from whichnext.web import app, guard


def post(client, path, status=200, **body):
    response = client.post(f"/api/{path}", json=body)
    assert response.status_code == status, response.text
    return response.json()


def next_item(client, who):
    while (reply := post(client, "label/next", session=who, by=who))["state"] == "busy":
        time.sleep(0.02)
    return reply["item"]


def test_another_tool_can_ask_and_tell(serve, texts):
    client = serve(texts)
    items = post(client, "ask", n=3, by="tool")["items"]
    ids = [item["id"] for item in items]
    assert [item["inputs"] for item in items] == texts.source.rows(ids).to_dicts()
    assert [item["id"] for item in client.get("/api/pending").json()["items"]] == ids
    answers = [{"id": i, "values": {"topic": "Fruit"}} for i in ids[:2]]
    assert "900" in post(client, "tell", 400, answers=[*answers, answers[0] | {"id": 900}])["error"]
    assert "answers" in post(client, "tell", 400, answers=[])["error"]
    assert not texts.history.answers
    assert post(client, "tell", answers=answers, by="tool")["answered"] == ids[:2]
    post(client, "mark/cancel", ids=ids[2:])
    assert texts.history.answers == {i: {"topic": "fruit"} for i in ids[:2]}
    assert client.get("/api/study").json()["study"]["counts"]["open"] == 89


def test_ten_people_at_two_servers_label_every_row_once(serve, texts):
    clients = serve(texts), serve(texts)

    def work(k):
        client, who, seen = clients[k % 2], f"p{k}", []
        while item := next_item(client, who):
            seen.append(item["id"])
            for _ in range(2):  # as when a reply is lost
                post(client, "label/answer", session=who, by=who, id=item["id"], value="car")
        return seen

    with ThreadPoolExecutor(10) as pool:
        seen = [i for ids in pool.map(work, range(10)) for i in ids]
    assert sorted(seen) == list(range(91))
    assert texts.journal().filter(result="topic")["id"].sort().to_list() == list(range(91))


def test_a_row_is_held_until_its_labeller_leaves_or_stays_away(serve, texts, monkeypatch):
    client = serve(texts)
    held = next_item(client, "a")["id"]
    assert next_item(client, "a")["id"] == held != next_item(client, "b")["id"]
    assert "Someone else" in post(client, "label/next", 400, session="b", id=held)["error"]
    post(client, "label/leave", session="a")
    monkeypatch.setattr(queue, "LEASE_SECONDS", -1)
    assert next_item(client, "c")["id"] == next_item(client, "d")["id"] == held


def test_labelling_goes_on_while_the_model_is_slow_or_broken(serve, texts, monkeypatch):
    client, go_on = serve(texts), threading.Event()
    item = next_item(client, "a")

    def stuck(*args):
        go_on.wait()
        raise FitError("out of order")

    monkeypatch.setattr(queue, "refill", stuck)
    try:
        for _ in range(20):
            reply = post(client, "label/answer", session="a", id=item["id"], value="sea")
            item = reply["item"]
    finally:
        go_on.set()
    while not reply["problem"]:
        reply = post(client, "label/next", session="a")
    assert (reply["problem"], reply["counts"]["answered"]) == ("out of order", 20)


def test_an_empty_queue_gives_the_last_models_most_doubtful_rows(serve, tmp_path, monkeypatch):
    x = np.linspace(-1, 1, 401)
    study = wn.Study.create(tmp_path / "s.study", {"x": x}, "classify", "logistic")
    study.tell(known := [0, 50, 100, 300, 350, 400], np.where(x[known] < 0, "left", "right"))
    refills = [queue.refill]  # the second fails
    monkeypatch.setattr(queue, "refill", lambda *args: refills.pop()(*args))
    monkeypatch.setattr(supply, "FIRST_WAIT", math.inf)
    client = serve(study)
    reply = {"item": next_item(client, "a")}
    for turn in range(20):  # the first are the strategy's own
        reply = post(client, "label/skip", session="a", id=reply["item"]["id"])
        assert turn < 4 or (abs(reply["item"]["inputs"]["x"]) < 0.1 and not reply["at_random"])


def test_after_a_restart_an_open_page_goes_on_without_waiting_for_a_fit(serve, texts, monkeypatch):
    desk = Desk(texts.path, Worker(texts.path))
    queue.refill(texts, 3)
    queued = texts.pending.tolist()
    desk.next("a", "a")
    monkeypatch.setattr(queue, "refill", lambda *args: [])
    desk.close()
    assert not len(texts.pending)
    identity, client = serve(texts).get("/api/study").json()["study"]["identity"], serve()
    post(client, "label/next", 409, session="a")
    client.headers["Whichnext-Study"] = identity
    assert post(client, "label/next", session="a")["item"]["id"] in queued


def test_only_this_computers_own_pages_are_answered(serve, texts):
    client = serve(texts)
    for headers in (
        {"Host": "rebound.example"},
        {"Host": "127.0.0.1.example"},
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
    ):
        assert client.post("/api/mark/skip", json={"ids": [1]}, headers=headers).status_code == 403
        assert client.get("/api/download/rows.csv", headers=headers).status_code == 403
    stale = {"Whichnext-Study": "another"}
    assert client.post("/api/mark/skip", json={"ids": [1]}, headers=stale).status_code == 409
    assert not texts.history.skipped
    page = client.get("/", headers={"Host": "localhost:9", "Origin": "http://localhost:9"})
    assert "default-src 'self'" in page.headers["content-security-policy"] and page.is_success


def test_with_a_token_nothing_is_served_without_it(serve, texts):
    client = serve(texts, token="t" * 20)
    for path in ("/", "/?token=wrong", "/api/study", "/static/main.js", "/openapi.json"):
        assert client.get(path).status_code == 401
    headers = {"Authorization": f"Bearer {'t' * 20}", "Host": "lab.example"}
    assert client.get("/api/study", headers=headers).is_success
    assert client.get(f"/?token={'t' * 20}", follow_redirects=True).url.query == b""
    assert client.get("/api/study").is_success


def test_any_address_but_loopback_gets_a_token(texts, monkeypatch, capsys):
    """The socket is swapped for one on loopback, and the server is never run."""
    listen, made = app.listen, []
    monkeypatch.setattr(app, "listen", lambda host, port: listen("127.0.0.1", 0))
    monkeypatch.setattr(app.uvicorn.Server, "run", lambda self, _: made.append(self.config.app))
    for host in ("127.0.0.1", "0.0.0.0"):
        assert main(["serve", str(texts.path), "--host", host]) == 0
    own, shared = (one.user_middleware[0].kwargs["token"] for one in made)
    assert own is None and len(shared) > 20 and f"?token={shared}" in capsys.readouterr().out


def test_an_upload_past_the_limit_is_refused_whether_or_not_it_states_its_size(serve, monkeypatch):
    monkeypatch.setattr(guard, "UPLOAD_BYTES", 1000)
    client = serve()
    for content in (b"x" * 1001, iter([b"x" * 600] * 2)):
        response = client.post("/api/files/upload?name=a.csv", content=content)
        assert response.status_code == 413 and "limit" in response.json()["error"]
    assert client.post("/api/files/upload?name=a.csv", content=b"x" * 1000).is_success


def test_an_upload_stays_in_its_folder_and_its_text_stays_text(serve, tmp_path):
    client, data = serve(), b"x,kind,y\n1,=1+1,2\n2,@b,\n3,=1+1,\n"
    key = client.post("/api/files/upload?name=a.csv", content=data).json()["upload"]
    plan = {"upload": key, "choices": {"goals": {"y": "maximize"}}}
    assert "Name the study" in post(client, "start", 400, name="../out", **plan)["error"]
    post(client, "open", 400, name="../out.study")
    post(client, "start", name="in", **plan)
    post(client, "start", 409, name="again", **plan)
    assert [path.name for path in tmp_path.iterdir()] == ["in.study"]
    book = openpyxl.load_workbook(io.BytesIO(client.get("/api/download/rows.xlsx").content))
    assert (book.active["B2"].value, book.active["B2"].data_type) == ("=1+1", "s")
    assert "'=1+1" in client.get("/api/download/rows.csv").text


def test_images_come_only_from_the_studys_own_list(serve, tmp_path):
    (tmp_path / "pictures").mkdir()
    for name in ("pictures/a.png", "pictures/b.tif", "private.png"):
        Image.new("RGB", (4, 4), "red").save(tmp_path / name)
    study = wn.Study.create(tmp_path / "s.study", tmp_path / "pictures", "classify")
    study.add({"image": ["../private.png"]})
    with pytest.raises(wn.WhichnextError, match="no image"):
        study.add({"image": ["absent.png"]})
    client = serve(study)
    assert (
        client.get("/api/image/0?column=image").content
        == (tmp_path / "pictures/a.png").read_bytes()
    )
    assert client.get("/api/image/1?column=image").content.startswith(b"\x89PNG")
    for path in ("2?column=image", "3?column=image", "-1?column=image", "0?column=../private.png"):
        assert client.get(f"/api/image/{path}").status_code == 404


def test_every_route_is_documented(tmp_path):
    manual = (Path(__file__).parents[2] / "docs" / "web.md").read_text()
    paths = app.make_app(None, tmp_path).openapi()["paths"]
    assert len(paths) > 20 and [path for path in paths if path not in manual] == []


@pytest.mark.skipif(os.name != "posix", reason="sends signals")
@pytest.mark.parametrize("ending", ["SIGINT", "SIGKILL"])
def test_the_command_keeps_its_answers_and_leaves_no_process_however_it_ends(texts, ending):
    command = [sys.executable, "-m", "whichnext", "serve", str(texts.path), "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            link = server.stdout.readline().strip()
            with httpx.Client(base_url=link, timeout=200, trust_env=False) as client:
                i = next_item(client, "a")["id"]
                post(client, "label/answer", session="a", id=i, value="sea")
        finally:
            server.send_signal(getattr(signal, ending))
        assert server.stdout.read() == ""  # which ends only when the workers have, too
    assert texts.history.answers == {i: {"topic": "sea"}}
    assert bool(len(texts.pending)) == (ending == "SIGKILL")


def test_warming_up_encodes_the_rows_and_changes_nothing(texts, monkeypatch):
    before = texts.path.read_bytes()
    jobs.warm_up(texts)
    monkeypatch.setattr(Encoder, "fit", None)
    assert texts.source.features(np.arange(3)).shape[0] == 3
    assert texts.path.read_bytes() == before


def test_a_named_strategy_is_not_overridden_by_spares(texts):
    texts.tell(range(6), ["fruit", "car", "sea"] * 2)
    assert queue.refill(texts, 1)
    texts.edit(strategy="random")
    assert queue.refill(texts, 1) == []
