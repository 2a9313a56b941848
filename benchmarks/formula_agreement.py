"""Coefficients and standard errors beside pyfixest's, on real markets. Needs `pip install pyfixest`.

python benchmarks/formula_agreement.py FOLDER
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl
import pyfixest

from homeworth import fit_formula


def compare(table, terms, cluster):
    ours = fit_formula(table, terms=terms, cluster=cluster)
    how = "hetero" if cluster == "none" else {"CRV1": cluster}
    theirs = pyfixest.feols(terms.replace("log(", "np.log("), table.to_pandas(), vcov=how, fixef_tol=1e-10)
    found = ours.to_frame()
    values = np.abs(found["value"].to_numpy() / theirs.coef().to_numpy() - 1)
    errors = np.abs(found["std_error"].to_numpy() / theirs.se().to_numpy() - 1)
    print(f"{terms}, clustered by {cluster}: {ours.rows:,} rows, absorbed {ours.absorbed}")
    print(
        f"  values within {values.max():.0e}, standard errors within {errors.max():.0e}",
        *found["note"].drop_nulls(),
    )


def main(folder):
    def read(market):
        return pl.read_csv(folder / market / "train.csv.gz", infer_schema_length=None)

    queens = read("queens").select(
        price="SALE PRICE",
        area="GROSS SQUARE FEET",
        land="LAND SQUARE FEET",
        units="TOTAL UNITS",
        block="BLOCK",
        month=pl.col("SALE DATE").str.slice(0, 7),
    )
    houses = queens.filter(pl.min_horizontal("price", "area", "land") > 0, pl.col("units").is_between(1, 4))
    for cluster in ("block", "none"):
        compare(houses.drop_nulls(), "log(price) ~ log(area) + log(land) + units | block + month", cluster)
    county = read("king-county").select("id", "price", "sqft_living", "grade", "waterfront", "zipcode")
    compare(county, "log(price) ~ log(sqft_living) + grade + waterfront | zipcode", "id")
    compare(county, "log(price) ~ log(sqft_living) + grade + waterfront", "zipcode")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
