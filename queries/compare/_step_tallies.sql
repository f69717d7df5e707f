-- title: How the tensors of each step came out
-- param: compared VARCHAR | The name of the caller's rows of `tensor_pairs`.

SELECT candidate_id, counter_id, step, count(*) AS compared_count,
       count(difference) AS differing_count, sum(is_undecided::INTEGER)::BIGINT AS undecided_count,
       if(count(difference) = 0 AND count(gap) > 0, 0,
          median(if(difference IS NULL, NULL, gap / nullif(magnitude, 0)))) AS relative_error
FROM query_table($compared)
GROUP BY candidate_id, counter_id, step;
