import http.client

import pytest

pytest.importorskip("viser", reason="the view extra is not installed")

from pipeline.stages.export.live.private_server import HOST, PrivateServer

UPGRADE = {
    "Upgrade": "websocket",
    "Connection": "Upgrade",
    "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
    "Sec-WebSocket-Version": "13",
}


@pytest.fixture(scope="module")
def status():
    """The server's answer to a request with these headers. The names in them are never looked up."""
    server = PrivateServer(0)

    def ask(headers):
        connection = http.client.HTTPConnection(HOST, server.get_port(), timeout=30)
        connection.request("GET", "/", headers={name: text.format(server.get_port()) for name, text in headers.items()})
        answer = connection.getresponse().status
        connection.close()
        return answer

    yield ask
    server.stop()


@pytest.mark.parametrize(
    ("host", "origin", "answer"),
    [
        ("127.0.0.1:{}", "http://127.0.0.1:{}", 101),
        ("localhost:9", "http://localhost:9", 101),
        ("127.0.0.1:{}", "https://other.example", 403),
        ("127.0.0.1:{}", "http://127.0.0.1:9", 403),
        ("127.0.0.1:{}", "http://127.0.0.1.other.example:{}", 403),
        ("127.0.0.1:{}", "null", 403),
        ("other.example:{}", "http://other.example:{}", 403),
    ],
)
def test_only_the_servers_own_page_may_open_a_websocket(status, host, origin, answer):
    assert status(UPGRADE | {"Host": host, "Origin": origin}) == answer


def test_the_page_is_served_only_under_this_machines_name(status):
    assert [status({"Host": host}) for host in ("127.0.0.1:{}", "other.example:{}")] == [200, 403]
