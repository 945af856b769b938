"""From a table's rows to series with one value for each period."""
