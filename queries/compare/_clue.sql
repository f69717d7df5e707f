-- title: One thing that a node may be known by
-- param: evidence VARCHAR | What sort of thing it is.
-- param: weight INTEGER | How much it counts.
-- param: fact ANY | The thing. Where it is NULL there is no clue.
-- param: qualifier ANY | What must agree besides.

{'evidence': $evidence, 'weight': $weight,
 'clue': if($fact IS NULL, NULL, hash($fact, $qualifier))};
