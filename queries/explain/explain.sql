-- title: The same as explain_nan. In SQL its name needs quotes: FROM "explain"('my_run')
-- use: Where you would run `tfdbg-sql explain`, but want rows.
-- like: explain_nan

FROM main.explain_nan($run);
