"""How push treats URLs, credentials and servers that misbehave."""

import base64
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.clickhouse import go_between, reserved_port
from support.process import ENVIRONMENT, succeed
from support.prof_file import CAPTURES

SECRET = "s3cret-9d41"
BASIC = {"USER": "ada", "PASSWORD": SECRET}


def fail(tickline, url, *flags, status=1, **variables):
    environment = {**ENVIRONMENT, **{f"TICKLINE_CLICKHOUSE_{key}": value for key, value in variables.items()}}
    result = tickline("push", CAPTURES / "game-2.1.prof", "--clickhouse", url, *flags, env=environment)
    assert (result.status, result.out) == (status, "") and SECRET not in result.err, result.err
    return result.err


def test_other_commands_do_not_load_libcurl(tickline):
    assert "curl" not in succeed(["ldd", tickline.binary])


def test_bad_input_is_refused_before_anything_is_sent(tickline):
    requests = []
    with go_between(lambda request, body: requests.append(body)) as url:
        for wrong in (url.replace("//", f"//ada:{SECRET}@"), f"{url}/?password={SECRET}"):
            assert "TICKLINE_CLICKHOUSE_PASSWORD" in fail(tickline, wrong, status=2)
        assert "must start with http://" in fail(tickline, url.removeprefix("http://"), status=2)
        assert "KEY=VALUE" in fail(tickline, url, "--label", "a b=c", status=2)
        assert "_USER is not" in fail(tickline, url, status=2, PASSWORD=SECRET)
        assert "line break" in fail(tickline, url, status=2, TOKEN=f"{SECRET}\n")
    assert not requests


@pytest.mark.parametrize("variables, sent", [
    (BASIC, "Basic " + base64.b64encode(f"ada:{SECRET}".encode()).decode()),
    ({"TOKEN": SECRET}, f"Bearer {SECRET}"),
])
def test_credentials_follow_no_redirect_and_are_not_repeated(tickline, variables, sent):
    seen = []

    def answer(request, body):
        seen.append(request.headers["Authorization"])
        return 307, f"moved \x1b[2J {seen[-1]} {SECRET}".encode()

    with go_between(answer) as url:
        said = fail(tickline, url, **variables)
    assert seen == [sent]
    assert "307" in said and "moved" in said and "\x1b" not in said and sent.split()[1][:8] not in said


def test_retries_are_bounded(tickline):
    requests = []
    done = threading.Event()
    with (go_between(lambda request, body: requests.append(body) or (503, b"come back later")) as busy,
          go_between(lambda request, body: done.wait() and None) as silent, reserved_port() as port):
        absent = f"http://127.0.0.1:{port}"
        with ThreadPoolExecutor(3) as pool:
            said = [pool.submit(fail, tickline, *words)
                    for words in ([busy], [silent, "--timeout", "20ms"], [absent])]
        done.set()
    assert "answered 503 (4 attempts): come back later" in said[0].result() and len(requests) == 4
    assert "time" in said[1].result().partition("(4 attempts)")[2].lower()
    assert f"no answer from {absent} (4 attempts)" in said[2].result()


def test_another_kind_of_server(tickline):
    with go_between(lambda request, body: (200, b"<html>Welcome</html>")) as url:
        assert "does not answer as ClickHouse" in fail(tickline, url)
