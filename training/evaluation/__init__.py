"""Fair matches between policies, round robins, and ratings."""
