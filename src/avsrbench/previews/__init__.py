"""Pictures that show at a glance what was made of a corpus."""
