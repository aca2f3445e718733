"""A second implementation of the file format, written from cpabe-format(5) alone.

It shows that the page is enough. It does not run in constant time: keep real keys away from it.
"""
