"""Plotly figures of results, in the colours of the pages."""
