"""Notices Python values that a traced function has fixed, and that the program goes on to change.

`reads` finds them in a function's source, `values` looks them up, and `tracker` compares.
"""
