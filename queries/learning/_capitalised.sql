-- title: Text that begins with a capital
-- param: words VARCHAR | The text.

upper(left($words, 1)) || substr($words, 2);
