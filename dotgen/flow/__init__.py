"""Turn a computation graph into a picture or text that a person can read."""
