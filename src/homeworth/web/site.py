"""All that a running server holds, and the threads on which it works."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, TypeVar

import anyio
from fastapi import Depends, Request

from homeworth.web import limits, memory
from homeworth.web.intake.held_photos import Photo
from homeworth.web.intake.holding import Held
from homeworth.web.learning.workshop import Workshop
from homeworth.web.models.served import Models
from homeworth.web.pricing.priced import Priced

Result = TypeVar("Result")


class Site:
    """Everyone who can reach the server shares its models and its one fit."""

    def __init__(self, photos: Path | None, encoder: str | None) -> None:
        self.models = Models()
        self.workshop = Workshop(self.models, photos, encoder)
        self.photos: Held[Photo] = Held(limits.HELD_PHOTOS, limits.HELD_PHOTO_BYTES)
        self.tables: Held[Priced] = Held(limits.HELD_TABLES, limits.HELD_TABLE_BYTES)
        # Few threads keep the memory flat, and with two queues a big table never holds up one home.
        self._quick, self._long = anyio.CapacityLimiter(3), anyio.CapacityLimiter(2)

    async def quickly(self, work: Callable[[], Result]) -> Result:
        """Run work that takes a moment."""
        return await anyio.to_thread.run_sync(work, limiter=self._quick)

    async def slowly(self, work: Callable[[], Result]) -> Result:
        """Run work that may take a while."""
        return await anyio.to_thread.run_sync(work, limiter=self._long)

    def sweep(self) -> None:
        """Let go of what nobody came back for."""
        self.photos.sweep()
        self.tables.sweep()
        self.workshop.sweep()
        memory.give_back()


async def _site(request: Request) -> Site:
    return request.app.state.site


TheSite = Annotated[Site, Depends(_site)]
