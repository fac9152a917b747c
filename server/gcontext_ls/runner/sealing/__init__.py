"""Sealed secrets: a run gets stand-ins, and a proxy puts in the real values. `docs/sealing.md` has the threat model."""
