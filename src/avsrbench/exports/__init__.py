"""Corpora as the official code of Auto-AVSR, AV-HuBERT and Llama-AVSR reads them. All three share one set of media."""
