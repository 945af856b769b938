"""Forecasting: from a dated table to what comes next."""
