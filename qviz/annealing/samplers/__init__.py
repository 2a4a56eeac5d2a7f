"""The samplers. Each loads its libraries when it is first used."""
