"""Studies: several methods, scenarios and seeds, trained and judged alike."""
