"""The page that prices one home, and its pictures."""

import math
from typing import Any
from urllib.parse import urlencode

import numpy as np
from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse
from starlette.datastructures import FormData

from homeworth.errors import HomeworthError
from homeworth.photos import thumbnail_jpeg
from homeworth.web import limits
from homeworth.web.intake.held_photos import Photo, check_count
from homeworth.web.intake.refusals import Refusal, refusal_of
from homeworth.web.intake.uploads import check_size, files_of, form_of, texts_of
from homeworth.web.models.served import Served
from homeworth.web.pricing.appraisal import Home
from homeworth.web.routes import pages
from homeworth.web.site import Site, TheSite

router = APIRouter()
_KEEP = {"cache-control": "private, max-age=3600"}  # for pictures whose address says what they show
_LONGEST_ADDRESS = 6000


@router.get("/")
async def show(request: Request, site: TheSite) -> Response:
    """The form, filled in from the address, so that a reload or a bookmark keeps it."""
    if site.models.current is None:
        return RedirectResponse("/learn", 303)
    return await site.quickly(lambda: _page(request, site, FormData([*request.query_params.multi_items()])))


@router.post("/")
async def price(request: Request, site: TheSite) -> Response:
    """The form, with new photos or without."""
    async with form_of(request) as form:
        return await site.quickly(lambda: _page(request, site, form))


@router.post("/valuation")
async def valuation(request: Request, site: TheSite) -> Response:
    """The page to print."""
    async with form_of(request) as form:
        return await site.slowly(lambda: _page(request, site, form, to_print=True))


def _page(request: Request, site: Site, form: FormData, *, to_print: bool = False) -> Response:
    served, typed = site.models.need(), texts_of(form)
    photos, refused = _photos(site, served, form)
    errors, status, result = {each.field: str(each) for each in refused}, 200, None
    try:
        home = Home.of(served, typed, list(photos.values()))
        errors |= home.mistakes
        if not (home.is_empty or home.mistakes):
            if to_print and not errors:
                return pages.document(request, home.valuation(typed), "", printable=True)
            result = home.appraise()
    except HomeworthError as error:
        errors[refusal_of(error).field or "result"] = str(error)
    if errors:
        status = max((each.status for each in refused), default=422)
    kept = [
        (name, text) for name, text in typed.items() if text and name not in ("photo", "remove", "previous")
    ]
    address = "/?" + urlencode([*kept, *(("photo", key) for key in photos)])
    return pages.page(
        request,
        "one.html",
        status,
        typed=typed,
        errors=errors,
        photos=photos,
        result=result,
        moved=_moved(typed, result),
        address=address.rstrip("?") if len(address) < _LONGEST_ADDRESS else "/",
    )


def _photos(site: Site, served: Served, form: FormData) -> tuple[dict[str, Photo], list[Refusal]]:
    """The photos that were sent before and those that come now. One bad photo does not cost the others."""
    photos, refused = {}, []
    for key in form.getlist("photo") if served.sees_photos else ():
        if not isinstance(key, str):
            continue
        if key == form.get("remove"):
            site.photos.drop(key)
        elif photo := site.photos.get(key):
            photos[key] = photo
        else:
            refused.append(Refusal("The server no longer has a photo from earlier. Add it again.", "photos"))
    for file in files_of(form, "photos"):
        try:
            if not served.sees_photos:
                raise Refusal("This model did not learn from photos, so it cannot use one.")
            check_count(len(photos) + 1)
            total = (file.size or 0) + sum(len(photo.content) for photo in photos.values())
            check_size(total, limits.REQUEST_BYTES, "The set of photos", "photos")
            photo = Photo.of(file)
            photos[site.photos.put(photo, len(photo.content) + len(photo.thumbnail))] = photo
        except HomeworthError as error:
            refused.append(refusal_of(error))
    return photos, refused


def _moved(typed: dict[str, str], result: dict[str, Any] | None) -> float:
    """How far the last change moved the estimate."""
    try:
        moved = result["estimate"] - float(typed.get("previous", "")) if result else 0.0
    except ValueError:
        return 0.0
    return moved if math.isfinite(moved) else 0.0


@router.get("/models/{key}/sales/{position}.jpg")
async def sale_photo(site: TheSite, key: str, position: int) -> Response:
    """A small copy of a training row's photo. No name in an address ever leads to a file."""
    served = site.models.find(key)

    def shrink() -> bytes:
        if position not in served.sale_photos:
            raise Refusal("That sale has no photo here.", status=404)
        return thumbnail_jpeg(served.sale_photos[position], 320)

    return Response(await site.quickly(shrink), media_type="image/jpeg", headers=_KEEP)


def _held(site: Site, key: str) -> Photo:
    if (photo := site.photos.get(key)) is None:
        raise Refusal("The server no longer has that photo.", status=404)
    return photo


@router.get("/photos/{key}.jpg")
async def own_photo(site: TheSite, key: str) -> Response:
    """A small copy of an uploaded photo."""
    return Response(_held(site, key).thumbnail, media_type="image/jpeg", headers=_KEEP)


@router.get("/models/{model}/regions/{key}.svg")
async def regions(site: TheSite, model: str, key: str) -> Response:
    """A layer to lay over an uploaded photo: the regions that raise its price, and those that lower it."""
    served, photo = site.models.find(model), _held(site, key)
    effects = np.expm1(await site.slowly(lambda: photo.effects(served.model.state, served.key)))
    drawn = pages.render("regions.svg", effects=effects.tolist(), most=np.abs(effects).max(), size=photo.size)
    return Response(drawn, media_type="image/svg+xml", headers=_KEEP)
