-- title: The split of a step of training. A function of the user's counts its steps apart from those of a `fit` in the same run
-- param: epoch BIGINT | The step's.
-- param: has_fit BOOLEAN | Whether any step of the run has one.

if($epoch IS NULL AND $has_fit, 'loop', 'train');
