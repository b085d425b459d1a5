"""How each shipped model and clip is made."""
