-- title: Whether an op's type is one that hands on its input's elements, in whatever shape
-- kind: scalar
-- param: op_type VARCHAR | The type.

$op_type IN ('Identity', 'StopGradient', 'Cast', 'Reshape', 'Squeeze', 'ExpandDims', 'Transpose');
