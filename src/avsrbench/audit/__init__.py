"""Traces finished results back to their raw files, and checks every link on the way."""
