-- title: In words, why a part of a loop or a branching never ran
-- param: part VARCHAR | body, true, false, or branch and a number.
-- param: file_path VARCHAR | The user's file of the loop or the branching.
-- param: line INTEGER | Its line.
-- param: code VARCHAR | Its text.

format(CASE WHEN $part = 'body' THEN 'The loop{} never made a turn.'
            WHEN starts_with($part, 'branch') THEN 'The case{} never chose branch ' || $part[7:] || '.'
            ELSE 'The condition{} was never ' || $part || '.' END,
       coalesce(format(' at {}:{}', parse_filename($file_path, 'both_slash'), $line), '')
       || coalesce(format(' (`{}`)', nullif(trim($code), '')), ''));
