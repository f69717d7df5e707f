-- title: False for the op types that never have traces in a mode
-- kind: scalar
-- param: op_type VARCHAR | The op's type.
-- param: mode VARCHAR | The run's tensor debug mode.

NOT regexp_full_match($op_type,
    'Identity|Placeholder|(Stateless)?(While|If|Case)|Switch|Merge|Enter|Exit|NextIteration'
    || '|VarHandleOp|OptionalFromValue|TensorList(FromTensor|SetItem|PushBack)|.*Dataset.*')
AND ($mode IN ('FULL_TENSOR', 'NO_TENSOR', 'SHAPE') OR NOT regexp_full_match($op_type,
    '(Not)?Equal|(Less|Greater)(Equal)?|Is(Nan|Inf|Finite)|Arg(Max|Min)|Shape.?|Size|Rank|Cast'
    || '|Where|As.*|.*String.*|Complex.*|R?FFT.*|Multinomial|Bucketize'));
