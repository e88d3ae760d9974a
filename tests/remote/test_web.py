"""The web server's guards, and the simulator in a real browser."""

import http.client
import io
import json
import signal
import ssl
import subprocess
from contextlib import closing

import numpy as np
import pytest
from PIL import Image
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from devices.sound import tones
from immersive import ImmersiveError, Instructor
from immersive.remote.web.access import tokens_of
from immersive.remote.web.portal import Portal
from tests.app import landmark as site
from tests.support import browser, child
from tests.support.programs import need

TOKENS = tokens_of("s3cret" * 4)
ROUTES = "/", "/instructor", "/api/status", "/api/map.png", "/api/view.jpg", "/api/socket", "/other"
KEY = json.dumps({"type": "key", "name": "w", "down": True})


def portal_on(port=0, tls=None):
    return closing(Portal("127.0.0.1", port, 0, TOKENS["instructor"], tls, None))


@pytest.fixture(scope="module")
def portal():
    with portal_on() as opened:
        opened.tell(b'{"title": "Secret"}')
        opened.show_map(b"Secret")
        child.wait_until(lambda: ask(opened, "/api/map.png", "viewer")[0] == 200)
        yield opened


def ask(portal, route, rank=None, body=None, **headers):
    if rank is not None:
        headers["Authorization"] = f"Bearer {TOKENS.get(rank, rank)}"
    with closing(http.client.HTTPConnection("127.0.0.1", portal.port)) as line:
        line.request("GET" if body is None else "POST", route, body, headers)
        answer = line.getresponse()
        return answer.status, answer.read()


def socket_to(portal, rank, **options):
    address = f"ws://127.0.0.1:{portal.port}/api/socket?token={TOKENS.get(rank, rank)}"
    return connect(address, proxy=None, **options)


@pytest.mark.parametrize("token", [None, "", "wrong", TOKENS["instructor"][:-1]])
def test_a_missing_or_wrong_token_gets_nothing(portal, token):
    answers = {ask(portal, route, token) for route in ROUTES}
    answers |= {
        ask(portal, f"/api/{route}", token, b'{"do": "end"}') for route in ("orders", "offer")
    }
    assert answers == {(401, b'{"error": "This needs the token that the simulator printed."}')}
    with pytest.raises(InvalidStatus, match="401"):
        socket_to(portal, token or "")
    assert not portal.orders


def test_a_page_of_another_origin_gets_nothing_even_with_the_token(portal):
    for origin in "http://127.0.0.1:1", "null", f"http://127.0.0.1:{portal.port}.example":
        assert {ask(portal, route, "instructor", Origin=origin)[0] for route in ROUTES} == {403}
        with pytest.raises(InvalidStatus, match="403"):
            socket_to(portal, "instructor", origin=origin)
    assert ask(portal, "/", "pilot", Origin=f"http://127.0.0.1:{portal.port}")[0] == 200


def test_a_viewer_cannot_control_and_a_pilot_cannot_instruct(portal):
    for rank in "viewer", "pilot":
        assert ask(portal, "/api/orders", rank, b'{"do": "freeze"}')[0] == 403
    hidden = "/instructor", "/api/status", "/api/map.png", "/api/view.jpg?of=Ana"
    assert {ask(portal, route, "pilot")[0] for route in hidden} == {403}
    assert TOKENS["instructor"].encode() not in ask(portal, "/instructor", "viewer")[1]
    with socket_to(portal, "viewer") as line, pytest.raises(ConnectionClosed):
        assert json.loads(line.recv()) == {"title": "Secret"}
        line.send(KEY)
        line.recv()
    assert not portal.events and not portal.orders
    with socket_to(portal, "pilot") as line:
        for message in "{", '{"type": "move", "x": 1e999, "y": 0}', KEY:
            line.send(message)
    child.wait_until(lambda: len(portal.events) == 2)  # A lost page lets go of its keys.
    assert [type(portal.events.popleft()).__name__ for _ in range(2)] == ["Key", "Leave"]


def test_bad_orders_and_large_ones_are_refused_by_name(portal):
    for body, status, cause in (
        (b'{"do": "explode"}', 400, "explode"),
        (b'{"do": "move", "who": "A", "at": [91, 0]}', 400, "at[0]"),
        (b'{"do": "fault", "kind": "delay"}', 400, "round_trip_s"),
        (b"[" * 50_000, 400, "no sense"),
        (b" " * 70_000, 413, "Too Large"),
    ):
        found, answer = ask(portal, "/api/orders", "instructor", body)
        assert found == status and cause in json.loads(answer)["error"]
    assert ask(portal, "/api/offer", "viewer", b'{"sdp": "m=video", "view": ""}')[0] == 400
    with pytest.raises(ImmersiveError, match="needs the token"):
        Instructor(f"127.0.0.1:{portal.port}", "wrong").status()
    with pytest.raises(ImmersiveError, match="in use"):
        portal_on(portal.port)
    assert not portal.orders


def test_it_serves_https_with_a_certificate_of_the_users(tmp_path):
    pem = tmp_path / "own.pem"
    words = "req -x509 -newkey rsa:2048 -nodes -subj /CN=own -addext subjectAltName=IP:127.0.0.1"
    made = subprocess.check_output(
        [need("openssl"), *words.split(), "-keyout", "-"], stderr=subprocess.DEVNULL
    )
    pem.write_bytes(made)
    with portal_on(tls=pem) as served:
        trust = ssl.create_default_context(cafile=pem)
        with closing(http.client.HTTPSConnection("127.0.0.1", served.port, context=trust)) as line:
            line.request("GET", f"/?token={TOKENS['pilot']}")
            assert b"RTCPeerConnection" in line.getresponse().read()
    with pytest.raises(ImmersiveError, match="is no PEM file"):
        portal_on(tls=tmp_path / "missing.pem")


def test_in_chromium_the_instructor_talks_and_hears(portal):
    said, noting = (
        [],
        """RTCPeerConnection = class extends RTCPeerConnection {
        constructor(settings) { super(settings); window.call = this; } }""",
    )
    energy = """call.getStats().then(all => [...all.values()].some(
        each => each.type == 'inbound-rtp' && each.totalAudioEnergy > 0.001))"""
    portal.said["instructor"] = said.append
    portal.tell(b"")
    with browser.chromium() as page_at:
        page = page_at(portal.addresses(False, True)["The instructor's page"], noting)
        page.click("#voice")
        child.wait_until(lambda: len(said) > 5, "the beeps of Chromium's own microphone")
        assert {len(frame) for frame in said} == {640} and not page.evaluate(energy)
        portal.play("instructor", "EV1", tones(440, each_s=1.0))
        browser.wait_on(page, energy)
    portal.tell(b'{"title": "Secret"}')


def block_in(page):
    """Return the middle and the width of the block against the sky, in shares of the page."""
    grey = np.array(Image.open(io.BytesIO(page.screenshot())).convert("L"))
    columns = np.flatnonzero(grey[round(0.42 * len(grey))] > 60) / grey.shape[1]
    return (columns.mean(), np.ptp(columns)) if len(columns) else (np.nan, 0.0)


def test_in_chromium_the_video_plays_and_mouse_keys_and_touch_move_the_view(tmp_path):
    browser.program()
    options = "--display", "browser", "--port", 0, "--size", "320x180", "--look", "0,0", "--json"
    landmark, size = (
        site.write_landmark(tmp_path / "a.tif"),
        {"viewport": {"width": 640, "height": 360}},
    )
    with browser.Running(landmark, *site.OPTIONS, *options) as run, browser.chromium() as page_at:
        page = page_at(address := run.said(r"The simulator: (\S+)"), **size)
        run.said("Standing")
        browser.wait_on(page, "document.querySelector('video')?.currentTime > 0.5")
        page.keyboard.press("Tab")

        def until(condition, what):
            return child.wait_until(lambda: condition(*block_in(page)), what)

        # 4.5 m at 12.25 m, in a field of 75°.
        until(
            lambda middle, width: abs(middle - 0.5) < 0.01 and abs(width - 0.25) < 0.02, "the block"
        )
        page.mouse.move(400, 250)
        page.mouse.down()
        page.mouse.move(600, 250, steps=4)
        page.mouse.up()
        until(lambda middle, _: abs(middle - 0.36) < 0.02, "a turn of 12°")
        page.keyboard.down("w")
        until(lambda _, width: width > 0.29, "the walk")
        page.keyboard.up("w")
        page.keyboard.press("g")
        until(lambda middle, _: middle < 0.4, "the panel")
        page.wait_for_timeout(1000)
        page.keyboard.type("0, 0")
        page.keyboard.press("Enter")
        page.wait_for_timeout(1000)
        page.click("#panel")
        until(lambda _, width: 0.24 < width < 0.28, "the place that was typed")
        page.close()

        # Where no video can pass, as through a tunnel, pictures do.
        blocked = "RTCPeerConnection.prototype.setRemoteDescription = () => Promise.reject()"
        page = page_at(address, blocked, has_touch=True, **size)
        until(lambda middle, _: abs(middle - 0.36) < 0.02, "the pictures")
        touch = page.context.new_cdp_session(page)

        def finger(kind, *place):
            points = [{"x": place[0], "y": place[1]}] if place else []
            touch.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})

        finger("Start", 400, 150), finger("Move", 200, 150), finger("End")
        until(lambda middle, _: abs(middle - 0.5) < 0.02, "the turn back")
        finger("Start", 538, 195)
        until(lambda _, width: width > 0.29, "the walk, by the stick")
        finger("End")
        run.process.send_signal(signal.SIGINT)
        assert json.loads(run.ended())["display"] == "browser"
