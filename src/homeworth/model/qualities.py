"""What the qualities in a fit's photos are worth."""

import numpy as np
import polars as pl

from homeworth.model.engine import Fitted, Query
from homeworth.photos import Encoding
from homeworth.photos.words.effects import QualityEffects, learn_effects
from homeworth.photos.words.vocabulary import vocabulary_for


def learn_qualities(query: Query, fitted: Fitted | None, encoding: Encoding | None) -> QualityEffects | None:
    """From the training rows. None unless they have photos, and the encoder has words."""
    vocabulary = encoding and vocabulary_for(encoding.settings)
    if not (vocabulary and fitted and query.photos):
        return None
    log_price = pl.col("price").log()
    price = query.rows.about.select(log_price - log_price.median().over("market")).to_series().to_numpy()
    # An engine that has no estimate from the facts alone leaves only what its whole estimate missed.
    expected = fitted.out_of_fold.log if fitted.without_photos is None else fitted.without_photos
    unexplained = np.log(query.rows.numbers("price")) - expected
    return learn_effects(query.photos, vocabulary, price, unexplained, fitted.groups)
