-- title: Whether an op's type is one that applies a matrix or a filter of weights
-- kind: scalar
-- param: op_type VARCHAR | The type.

regexp_matches($op_type, 'MatMul|^Einsum$|^Conv([123]D)?$|^Conv[23]DBackpropInput|^DepthwiseConv');
