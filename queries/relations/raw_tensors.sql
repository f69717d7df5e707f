-- title: A tensor that the health columns cannot hold whole, such as a summary of unknown layout
-- column: tensor_proto | The serialised TensorProto.

SELECT run_id, tensor_id, tensor_proto
FROM internal.raw_tensors;
