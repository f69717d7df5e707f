"""The answer to where a NaN was born, read from the links."""
