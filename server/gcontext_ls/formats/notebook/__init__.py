"""Jupyter notebooks: their cells and saved outputs, and the Python that the cells amount to."""
