"""Photos: match, decode, encode, cache, fine-tune and fetch. Each name loads its module on first use."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from homeworth.photos.decode import BrokenPhoto as BrokenPhoto
    from homeworth.photos.decode import load_photo as load_photo
    from homeworth.photos.decode import thumbnail_jpeg as thumbnail_jpeg
    from homeworth.photos.features.encode import encode_listings as encode_listings
    from homeworth.photos.features.regions import region_effects as region_effects
    from homeworth.photos.listings import ListingPhotos as ListingPhotos
    from homeworth.photos.match import is_photo as is_photo
    from homeworth.photos.match import match_photos as match_photos
    from homeworth.photos.settings import Encoding as Encoding
    from homeworth.photos.settings import PhotoSettings as PhotoSettings

_HOMES = {
    "decode": ("BrokenPhoto", "load_photo", "thumbnail_jpeg"),
    "features.encode": ("encode_listings",),
    "listings": ("ListingPhotos",),
    "match": ("is_photo", "match_photos"),
    "features.regions": ("region_effects",),
    "settings": ("Encoding", "PhotoSettings"),
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
