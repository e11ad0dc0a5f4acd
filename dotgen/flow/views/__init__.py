"""Pure transformations of a program."""
