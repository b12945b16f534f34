"""Spelling a model in other languages. Nothing here decides what a condition means."""
