-- title: Whether values of a dtype are rounded, so that a tolerance applies
-- kind: scalar
-- param: dtype VARCHAR | TensorFlow's Python name of the type.

contains($dtype, 'float') OR starts_with($dtype, 'complex');
