"""The one kit that draws every chart: pure geometry, then a painter."""
