"""Progress of a long job, and how much longer it will take."""

import time

from homeworth import progress
from homeworth.notices import Notice, tell

WATCHED = 4.0  # seconds of work from which the rest is estimated
WORTH_SAYING = 10.0


class Pace:
    """The clock starts once `warm_up` steps are done, since the first ones include loading and compiling."""

    def __init__(self, stage: str, total: int, job: Notice, warm_up: int = 0) -> None:
        self.stage, self.total, self.job, self.warm_up = stage, total, job, warm_up
        self.start: tuple[float, int] | None = None
        self.foretold = False
        progress.report(stage, 0, total)

    def reached(self, done: int) -> None:
        """Report the steps that are done, and say once how long the others will take."""
        progress.report(self.stage, done, self.total)
        if self.foretold or done < self.warm_up:
            return
        self.start = self.start or (time.monotonic(), done)
        seconds, steps = time.monotonic() - self.start[0], done - self.start[1]
        if seconds >= WATCHED and steps:
            self.foretold = True
            if (left := (self.total - done) * seconds / steps) >= WORTH_SAYING:
                tell("photos.time_left", job=self.job, time=duration(left))


def duration(seconds: float) -> Notice:
    """A time, as roughly as it is known."""
    if seconds < 95:
        return Notice("photos.seconds", count=max(10, round(seconds, -1)))
    if seconds < 2 * 3600:
        return Notice("photos.minutes", count=seconds / 60)
    return Notice("photos.hours", count=seconds / 3600)
