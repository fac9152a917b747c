"""Notebooks, written as Jupyter writes them."""

import json


def code(source, *outputs):
    """An output that is given as a string is a stream."""
    outputs = [stream(each) if isinstance(each, str) else each for each in outputs]
    return {"cell_type": "code", "execution_count": None, "metadata": {}, "outputs": outputs, "source": _lines(source)}


def markdown(source):
    return {"cell_type": "markdown", "metadata": {}, "source": _lines(source)}


def stream(text):
    return {"name": "stdout", "output_type": "stream", "text": _lines(text)}


def result(data):
    data = {"text/plain": _lines(data)} if isinstance(data, str) else data
    return {"data": data, "execution_count": 1, "metadata": {}, "output_type": "execute_result"}


def error(*traceback):
    return {"ename": "Error", "evalue": "", "output_type": "error", "traceback": traceback}


def notebook(*cells, language="python", **metadata):
    """A cell that is given as a string is code."""
    cells = [code(each) if isinstance(each, str) else each for each in cells]
    metadata["kernelspec"] = {"display_name": language, "language": language, "name": language}
    whole = {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 4}
    return json.dumps(whole, indent=1, ensure_ascii=False) + "\n"


def _lines(text):
    return text.splitlines(keepends=True)
