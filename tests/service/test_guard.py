import re

import httpx
import pytest

from frace.service import limits
from tests.service.running import SMALL
from tests.support import cli


def test_every_request_needs_the_token(service):
    document = service.client.get("openapi.json").json()
    calls = [
        (method, re.sub(r"{\w+}", "1", path)) for path, each in document["paths"].items() for method in each
    ]
    assert len(calls) == 21
    assert document["components"]["securitySchemes"]["HTTPBearer"]["scheme"] == "bearer"
    calls += [("get", "/"), ("get", "/openapi.json"), ("get", "/nowhere"), ("options", "/api/races")]
    wrong = ["", "Bearer", f"Bearer {service.token}x", f"Basic {service.token}", "Bearer é".encode()]
    for method, path in calls:
        for authorization in wrong:
            headers = {"Authorization": authorization, "Cookie": f"token={service.token}"}
            response = service.client.request(method, path, headers=headers, params={"token": service.token})
            assert (response.status_code, response.headers["www-authenticate"]) == (401, "Bearer")
    assert service.token not in service.log.read_text()


def test_it_listens_on_loopback_and_makes_a_long_token(service):
    assert re.fullmatch(r"http://127\.0\.0\.1:\d+/#token=[\w-]{43}", service.link)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "other.example"}, 403),
        ({"Host": "localhost.other.example:80"}, 403),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "localhost:9000", "Origin": "http://localhost:9000"}, 200),  # through an SSH tunnel
        ({"Origin": "https://proxy.example", "Sec-Fetch-Site": "same-origin"}, 200),
    ],
)
def test_other_sites_are_refused_even_with_the_token(service, headers, status):
    response = service.client.get("api/races", headers=headers)
    assert response.status_code == status
    assert "access-control-allow-origin" not in response.headers


@pytest.mark.parametrize("path", ["", "api/races", "nowhere"])
def test_nothing_can_be_framed_cached_or_loaded_from_outside(service, path):
    response = service.client.get(path)
    policy = response.headers["content-security-policy"]
    assert "frame-ancestors 'none'" in policy and "default-src 'none'" in policy
    assert response.headers["cache-control"] == "no-store"
    assert response.headers["referrer-policy"] == "no-referrer"
    assert not re.search("https?://", response.text)


@pytest.mark.parametrize("chunked", [False, True])
def test_a_body_past_the_limit_is_refused(service, chunked):
    def status(size):
        body = b"{}".ljust(size)
        content = iter([body[:1000], body[1000:]]) if chunked else body
        headers = {"Content-Type": "application/json"}
        return service.client.post("api/races", content=content, headers=headers).status_code

    assert (status(limits.BODY_BYTES), status(limits.BODY_BYTES + 1)) == (422, 413)


@pytest.mark.parametrize(
    "body", [b"", b"{", b"[" * 30_000, b"\xff", b"[]", b'{"seed": NaN}', b'{"\\ud800": 1}']
)
def test_a_broken_body_gets_a_sentence(service, body):
    response = service.client.post("api/races", content=body, headers={"Content-Type": "application/json"})
    assert response.status_code in (400, 422)
    assert isinstance(response.json()["detail"], str)


def test_a_form_is_not_taken_for_json(service):
    body = httpx.Request("POST", service.url, json=SMALL).content
    response = service.client.post("api/races", content=body, headers={"Content-Type": "text/plain"})
    assert "Content-Type: application/json" in response.json()["detail"]


@pytest.mark.long
def test_a_taken_port_or_a_missing_folder_is_named(service, db):
    taken = cli("serve", "--db", db, "--port", httpx.URL(service.url).port)
    assert (taken.returncode, "Choose another --port" in taken.stderr) == (1, True)
    missing = cli("serve", "--db", db, "--port", 0, "--folder", db.parent / "none")
    assert (missing.returncode, "There is no folder" in missing.stderr) == (2, True)
    assert not db.exists()
