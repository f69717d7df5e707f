-- title: Whether TensorFlow makes such an op for its own ends, or runs it for its effect
-- kind: scalar
-- param: op_type VARCHAR | The op's type.
-- param: op_name VARCHAR | The op's name.

regexp_full_match($op_type,
    '_.*|Const|Placeholder.*|Identity.*|ReadVariableOp|Var(Handle|IsInitialized)Op|Assign.*|Apply.*'
    || '|(Stateless)?(While|If|Case)|Switch|Merge|Enter|Exit|NextIteration|Optional.*|Shape|Rank'
    || '|.*Iterator.*|.*PyFunc.*|.*Dataset.*|TensorArray.*|TensorList.*')
OR ends_with($op_name, '/ReadVariableOp');
