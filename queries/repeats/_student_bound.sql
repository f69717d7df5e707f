-- title: The size that Student's t exceeds, on either side, with a small chance. By Wallace's approximation
-- param: chance DOUBLE | That chance.
-- param: freedom DOUBLE | The degrees of freedom.

sqrt($freedom * (exp(
    (-2 * ln($chance) - ln(-pi() * ln($chance))) * ((8 * $freedom + 3) / (8 * $freedom + 1)) ** 2 / $freedom) - 1));
