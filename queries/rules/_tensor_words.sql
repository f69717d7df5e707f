-- title: A tensor in a few words: its value, or as much of its health as was recorded

(SELECT coalesce(
            format('{:.7g}', t.value), format('{} {} from {:.7g} to {:.7g} with mean {:.7g}', t.dtype, t.shape::VARCHAR,
                                               t.min_value, t.max_value, t.mean),
            format('{} negative, {} zero and {} positive of {} elements', t.neg_count, t.zero_count, t.pos_count, t.element_count),
            t.dtype || ' ' || t.shape::VARCHAR) || if(t.has_nonfinite, ', not all finite', '')
 FROM internal.tensors_of($run) AS t WHERE t.tensor_id = $tensor_id);
