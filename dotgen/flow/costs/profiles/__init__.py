"""Profiles as runtimes write them, matched with the ops of a program."""
