-- title: Whether values of a dtype are rounded, so that a tolerance applies

contains($dtype, 'float') OR starts_with($dtype, 'complex');
