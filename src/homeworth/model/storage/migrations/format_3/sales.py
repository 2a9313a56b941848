"""The stored sales, whose homes and hosts format 1 did not number."""

import polars as pl

from homeworth.model.storage.document import Document


def upgrade(document: Document) -> None:
    """Derive both from the groups of the folds, which were the hosts if the table had any, else the homes."""
    sales = document.model["sales"]
    about = document.table(sales["about"])
    if "home" in about.columns:
        return
    home = host = pl.min("index").over("group")
    if "host" in document.model["schema"]["roles"]:
        home = pl.when(pl.col("id").is_not_null()).then(pl.min("index").over("id", "group"))
    numbered = about.with_row_index().with_columns(home=home, host=host).drop("index")
    sales["about"] = document.put_table("sales", numbered)
