"""A simulated iCub that is taught digits, or things in a room. Nothing outside this package knows the lessons."""
