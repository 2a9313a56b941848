"""Reading the web app's pages without a browser, and filling in their forms."""

import html
import re
import time

from homeworth.report.valuation_words import about


def rounded(estimate, amount=None):
    """An estimate as Price one shows it, or a signed amount beside it."""
    found = {"estimate": estimate, "currency": ""}
    return about(estimate, found) if amount is None else about(amount, found, signed=True).replace("-", "−")


def text_of(page, name):
    found = re.search(rf'id="{name}"[^>]*>(.*?)</(?:p|div)>', page.text, re.DOTALL)
    return found and " ".join(html.unescape(re.sub(r"<[^>]*>", "", found[1])).split())


def error_beside(page, name):
    field = re.search(rf'id="([^"]+)" name="{re.escape(name)}"[^>]*aria-invalid', page.text)
    return field and text_of(page, f"{field[1]}-error")


def words_of(page):
    """All that a person reads on it."""
    body = re.sub(r"(?s)<(style|head)>.*?</\1>", "", page.text)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", body)).split())


def upload(client, content, name="sales.csv", files=(), **typed):
    """Give Learn a table, and return the page of its columns."""
    return client.post("/learn/upload", data=typed, files=[("table", (name, content)), *files])


def correct(client, page, typed):
    """Send the form of a page of columns."""
    action = re.search(r'id="columns" method="post" action="(.*?)"', page.text)[1]
    return client.post(action, data={"version": re.search(r'"version" value="(.*?)"', page.text)[1]} | typed)


def learn(client, page, typed=()):
    """Start a quick fit from a page of columns, and return the page at which it ends."""
    started = correct(client, page, {"fast": "on", "start": "yes"} | dict(typed))
    assert started.status_code == 200, words_of(started)
    return wait_for_fit(client, started)


def wait_for_fit(client, page):
    deadline = time.monotonic() + 240
    while client.get("/api/health").json()["fitting"] and time.monotonic() < deadline:
        time.sleep(0.2)
    return client.get(page.url)


def price_of(client, row=None):
    """The API's estimate, and so that of the model in use."""
    return client.post("/api/predict", json={"rows": [row or {"area": 120}]}).json()["rows"][0]["estimate"]
