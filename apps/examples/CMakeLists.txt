# Small programs on the public SDK alone.
