"""Events, the broker, and what a team knows from them. Nothing here can reach the World."""
