"""What the scripted policies share, and the keyboard player with them."""
