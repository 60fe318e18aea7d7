"""Whom the server lets in."""

import http.client
import http.server
import threading
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

OPENS = """url => new Promise(resolve => {
    const socket = new WebSocket(url);
    socket.onmessage = () => resolve(true);
    socket.onclose = () => resolve(false);
})"""


def socket_of(url):
    return url.replace("http", "ws", 1) + "socket"


class EmptyPage(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()


@pytest.fixture
def other_site():
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), EmptyPage) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def test_a_bad_token_gets_a_plain_message_and_no_socket(page, play):
    url = play("demo").url
    page.goto(url)
    assert page.evaluate(OPENS, socket_of(url))
    for bad in url[:-2] + "/", url[:-1] + "A/", url.rsplit("/", 2)[0] + "/":
        assert not page.evaluate(OPENS, socket_of(bad))
    for bad in url[:-2] + "/", url[:-2] + "/play.js", url.rsplit("/", 2)[0]:
        assert page.goto(bad).status == 403
        expect(page.locator("body")).to_contain_text("Open the whole URL that Swarmboy printed")


def test_another_sites_script_is_refused_even_with_the_token(page, play, other_site):
    url = play("demo").url
    page.goto(other_site)
    assert not page.evaluate(OPENS, socket_of(url))


def test_only_names_of_loopback_are_served_and_only_the_pages_own_files(play):
    server = play("demo")

    def status(name="", **headers):
        connection = http.client.HTTPConnection("127.0.0.1", server.port)
        connection.request("GET", urlsplit(server.url).path + name, headers=headers)
        return connection.getresponse().status

    # A tunnel may have another port at its near end.
    assert status(Host="localhost:9", Origin="http://localhost:9") == 200
    assert status(Host=f"localhost.example:{server.port}") == 403
    assert status(Origin="http://127.0.0.1:9") == status(Origin="null") == 403
    assert status("play.js") == 200
    assert status("package.json") == status("..%2FCargo.toml") == 404
