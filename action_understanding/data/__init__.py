"""Label tables, recordings, public benchmarks, and the cache of their tubes."""
