-- title: Tensors that may have been given to the wrong call

SELECT p.kind, 'warning' AS severity,
       format('Steps and iterations are unsure: {}.', min(p.message)) AS message,
       'Record on Linux, macOS or WSL, whose clocks are finer than that of Windows.' AS remedy
FROM internal.problem_links AS p
WHERE p.run_id = internal.run_named($run) AND p.kind = 'unsure_steps'
GROUP BY p.kind;
