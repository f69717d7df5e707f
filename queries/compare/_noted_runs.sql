-- title: The runs of which `tfdbg-sql record` noted something
-- param: note VARCHAR | Its key, such as sampled.

SELECT run_id FROM internal.annotations WHERE kind = 'recorder' AND key = $note;
