"""Joins the stages: which jobs a config needs, what each is made from, and how one is run."""
