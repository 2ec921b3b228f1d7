"""A simulated iCub that is taught to write and hear digits. Nothing outside this package knows about digits."""
