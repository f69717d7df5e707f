"""Keeps the batch, the weights and the failing ops' inputs of a step that came to harm.

witness    notices such a call while all are traced. Under --watch, the watcher does
inquest    runs that call again, on stand-ins, with a spy on each op
bystander  does the same for eager ops, as they run
"""
