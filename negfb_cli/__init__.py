"""Run local learning rules from a spec and check them against theory."""
