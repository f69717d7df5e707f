"""The program as a learner: its weights, what its loss compares, and the parts around them.

It is all read from the flow of values, so it holds for a hand-written model as for Keras.
"""
