"""Responses for a browser. Templates escape everything, so a listing's text stays text."""

import mimetypes
import re
from typing import Any
from urllib.parse import quote

import jinja2
from fastapi import Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from homeworth.photos.decode import MAX_PIXELS
from homeworth.photos.match import ENDINGS
from homeworth.report import history, valuation_words, words
from homeworth.web import limits
from homeworth.web.intake.wording import for_pages, with_controls
from homeworth.web.pricing.appraisal import LEVELS

_templates = jinja2.Environment(
    loader=jinja2.PackageLoader("homeworth.web"),
    autoescape=True,
    auto_reload=False,
    trim_blocks=True,
    lstrip_blocks=True,
)


_templates.globals.update(
    zip=zip,
    limits=limits,
    levels=LEVELS,
    megapixels=MAX_PIXELS // 1_000_000,
    photo_endings=",".join(ENDINGS),
    cash=words.cash,
    compact=words.compact,
    change=words.change,
    estimate_name=words.estimate_name,
    say=valuation_words,
    history=history,
)
_templates.filters.update(for_pages=for_pages, count="{:,}".format, megabytes=limits.megabytes)
_templates.filters.update(
    counted=lambda count, noun: f"{count:,} {noun}{'s' * (count != 1)}",
    moment=lambda moment: f"{moment.astimezone():%Y-%m-%d %H:%M}",
    share="{:.1%}".format,
    minus=lambda text: re.sub(r"(?<![\w-])-(?=\D{0,3}\d)", "−", text),
)


def render(template: str, **values: Any) -> str:
    """Fill a template."""
    return _templates.get_template(template).render(values)


def page(request: Request, template: str, status: int = 200, **values: Any) -> Response:
    """A page of the app. `typed` is what its form holds, and `errors` what is wrong, by field."""
    site = request.app.state.site
    current = site.models.current
    usual = {"site": site, "current": current, "served": current, "typed": {}, "errors": {}}
    return HTMLResponse(render(template, **usual | values), status)


def document(request: Request, html: str, section: str, **values: Any) -> Response:
    """A report or a valuation, which is a whole page already, under the app's bar. The bar does not print."""
    bar = render("bar.html", current=request.app.state.site.models.current, section=section, **values)
    html = re.sub(r"(?s)(?<=<main).*", lambda main: with_controls(main[0]), html, count=1)
    # Its own policy forbids every request. The one in our headers takes its place.
    html = re.sub(r'(?i)<meta http-equiv="content-security-policy"[^>]*>', "", html, count=1)
    html = html.replace("</head>", f"{render('head.html')}</head>", 1)
    return HTMLResponse(re.sub(r"<body[^>]*>", lambda body: body[0] + bar, html, count=1))


def without_model(request: Request) -> Response:
    """Where to go from a page that needs a model while none is in use."""
    return RedirectResponse("/models" if request.app.state.site.models.shelf.all() else "/learn", 303)


def picture(content: bytes, kind: str = "jpeg", *, lasting: bool = False) -> Response:
    """A browser may keep a `lasting` one, whose address says what it shows."""
    headers = {"cache-control": "private, max-age=3600"} if lasting else {}
    return Response(content, media_type=f"image/{kind}", headers=headers)


def attachment(content: bytes, name: str) -> Response:
    """A file to save."""
    kind = mimetypes.guess_type(name)[0] if name.endswith((".csv", ".xlsx")) else None
    headers = {"content-disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}"}
    return Response(content, media_type=kind or "application/octet-stream", headers=headers)
