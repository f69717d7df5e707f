-- title: The severity of what is only suspicious unless it does harm
-- param: does_harm BOOLEAN | Whether it does; NULL if that is not known.

if($does_harm, 'warning', 'info');
