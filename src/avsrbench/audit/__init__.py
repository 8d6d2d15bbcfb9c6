"""Checks every link behind finished results, against their records and against today's config and code."""
