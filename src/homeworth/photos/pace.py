"""Progress of a long job, and how much longer it will take."""

import logging
import time

from homeworth import progress

log = logging.getLogger(__name__)

WATCHED = 4.0  # seconds of work from which the rest is foretold
WORTH_SAYING = 10.0


class Pace:
    """The clock starts once `warm_up` steps are done, since the first ones include loading and compiling."""

    def __init__(self, stage: str, total: int, job: str, warm_up: int = 0) -> None:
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
                log.info("%s will take about %s more.", self.job, duration(left))


def duration(seconds: float) -> str:
    """A time, as roughly as it is known."""
    if seconds < 95:
        return f"{max(10, round(seconds, -1)):.0f} seconds"
    return f"{seconds / 60:.0f} minutes" if seconds < 2 * 3600 else f"{seconds / 3600:.0f} hours"
