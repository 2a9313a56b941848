"""The HTML report, the valuation page and their charts."""
