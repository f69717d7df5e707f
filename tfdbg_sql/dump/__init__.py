"""Bytes to events: discovery, framing, decoding and tensors. Knows no database."""
