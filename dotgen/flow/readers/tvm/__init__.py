"""Reads TVM's Relay and Relax, saved or live, and graph-executor JSON, without importing tvm."""
