"""Views that leave parts of a program out. Each takes a Program and returns a new one."""
