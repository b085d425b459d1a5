"""The nodes, each a thin shell around a stage."""
