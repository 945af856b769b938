"""Forecasts of many histories at once. Each history is a row that ends in the last column.

A short history has NaN on its left. No row's result depends on another row.
"""
