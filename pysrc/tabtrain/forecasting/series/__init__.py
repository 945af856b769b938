"""From a table's rows to series with one value for each period.

`observations` finds the time, the target and the series' keys. `resampling` puts the observations
into the periods of one frequency.
"""
