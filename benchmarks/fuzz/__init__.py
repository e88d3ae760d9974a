"""Bad input for every reader and listener: python -m benchmarks.fuzz --help"""
