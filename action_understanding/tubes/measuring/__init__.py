"""What is read of one person: pose, hands, face, looks and position."""
