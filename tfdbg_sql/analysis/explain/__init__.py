"""Finds where a run's harmful NaN or infinity was born, from the relations of the model.

harm       lists the non-finite values that reached something which the program keeps
backtrack  follows one of them back, through its bad inputs, to every birth
blame      decides whether such a trail did harm, and which op on it is at fault
search     takes the first harmful step, and the earliest fault that reaches its harm
culprits   names the rows of the batch that are to blame, from the `exhibits` and the `row_flow`
death      takes up an exception, which is the answer where no NaN came first
verdict    gives the answer as `facts`
"""
