"""The program as a learner: its weights, what its loss compares, and the parts around them.

It is all read from the flow of values, so it holds for a hand-written model as for Keras.

| Role | Its part | Its other part |
|---|---|---|
| softmax, argmax | That op | Its input |
| squashed_twice | A softmax or a sigmoid | What takes that for logits |
| matched_target, matched_scores | An accuracy's test for equality | That side of it |
| batch | Where a step's data comes in | |
| penalty | A term of the loss without a target | The error that it is added to |
| other_term | A term with a target or a slope, of no known kind | |
| update, rate | What descent by hand subtracts; the rate in that | The weight |
| cut, untaped, detached, unused, left_out | A weight without a gradient | The op that cuts it |
| dropout | What a dropout gives in training | Its input |
| dropout_in_evaluation, dropout_in_prediction | The same, outside training | The data |
| norm, norm_in_evaluation | Where batch normalisation measures a batch | |
| idle_dropout, idle_norm | Such a layer, or its statistic, that is off in training | |
| made, optimizer, frozen | The line that makes a weight or an optimizer, or reads a value | |
| larger_array | None: it names an array that a repeated batch may be from | |
"""
