"""Finds where a run's harmful NaN or infinity was born.

harm       lists the non-finite values that reached something which the program keeps
trail      follows one of them back, from bad input to bad input, as far as the records go
blame      decides whether that trail did harm, and which op on it is at fault
inquiry    takes the first that did
verdict    writes the answer down

The other modules read the records (history, census, sources, gaps, habits, coverage), know what
ops do (arithmetic), or find the words (wording).
"""
