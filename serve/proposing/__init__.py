"""Proposing as operations: who is calling, and what they are told."""
