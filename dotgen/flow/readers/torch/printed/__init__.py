"""FX graphs as torch prints them. `find` cuts them out of a text, and `program` reads each."""
