"""What every node needs: lifecycle, parameters, diagnostics, the clock and its process."""
